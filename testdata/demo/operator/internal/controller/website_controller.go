package controller

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "example.com/website-operator/api/v1"
)

// WebsiteReconciler keeps a Website's pods running.
type WebsiteReconciler struct {
	client.Client
}

// +kubebuilder:rbac:groups=web.example.com,resources=websites,verbs=get;list;watch
// +kubebuilder:rbac:groups=web.example.com,resources=websites/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update

// Reconcile looks for the Ingress that serves a Website's host.
func (r *WebsiteReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var site webv1.Website
	if err := r.Get(ctx, req.NamespacedName, &site); err != nil || site.Spec.Host == "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var ingresses networkingv1.IngressList
	return ctrl.Result{}, r.List(ctx, &ingresses, client.InNamespace(site.Namespace))
}
