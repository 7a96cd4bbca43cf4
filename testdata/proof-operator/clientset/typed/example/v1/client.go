// Package v1 is a typed client in the shape that client-gen writes, cut down to one verb.
package v1

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	examplev1 "example.com/widget-operator/api/v1"
)

type WidgetInterface interface {
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

type ExampleV1Client struct{ restClient rest.Interface }

func NewForConfigOrDie(c *rest.Config) *ExampleV1Client {
	config := *c
	config.GroupVersion, config.APIPath = &examplev1.GroupVersion, "/apis"
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	restClient, err := rest.RESTClientFor(&config)
	if err != nil {
		panic(err)
	}
	return &ExampleV1Client{restClient}
}

func (c *ExampleV1Client) Widgets(namespace string) WidgetInterface {
	return gentype.NewClient("widgets", c.restClient, scheme.ParameterCodec, namespace, func() *examplev1.Widget { return &examplev1.Widget{} })
}
