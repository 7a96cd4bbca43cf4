// Package v1 holds the Website API.
// +groupName=web.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WebsiteSpec says what to serve, and where.
type WebsiteSpec struct {
	Image string `json:"image"`
	Host  string `json:"host,omitempty"`
}

// +kubebuilder:object:root=true

// A Website is a set of pods that serve pages.
type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WebsiteSpec `json:"spec"`
}
