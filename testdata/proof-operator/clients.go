package main

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	exampleclient "example.com/widget-operator/clientset/typed/example/v1"
)

// clients are those of client-go.
type clients struct {
	typed     kubernetes.Interface
	own       *exampleclient.ExampleV1Client
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	informers informers.SharedInformerFactory
}

func newClients(config *rest.Config) *clients {
	typed := kubernetes.NewForConfigOrDie(config)
	return &clients{
		typed:     typed,
		own:       exampleclient.NewForConfigOrDie(config),
		dynamic:   dynamic.NewForConfigOrDie(config),
		metadata:  metadata.NewForConfigOrDie(config),
		informers: informers.NewSharedInformerFactory(typed, 0),
	}
}

func (c *clients) useTyped(ctx context.Context) {
	_, err := c.typed.BatchV1().Jobs(namespace).List(ctx, metav1.ListOptions{})
	report(err)
	_, err = c.typed.CoreV1().Endpoints(namespace).Apply(ctx, corev1ac.Endpoints("agent", namespace), metav1.ApplyOptions{FieldManager: "widget-operator"})
	report(err)
	report(c.own.Widgets(namespace).Delete(ctx, absent, metav1.DeleteOptions{}))

	pods := c.typed.CoreV1().Pods(namespace)
	report(pods.GetLogs(absent, &corev1.PodLogOptions{}).Do(ctx).Error())
	report(pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named(absent)}))
	report(c.typed.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(absent).SubResource("exec").Do(ctx).Error())

	deployments := c.typed.AppsV1().Deployments(namespace)
	_, err = deployments.GetScale(ctx, absent, metav1.GetOptions{})
	report(err)
	_, err = deployments.UpdateScale(ctx, absent, &autoscalingv1.Scale{ObjectMeta: named(absent)}, metav1.UpdateOptions{})
	report(err)
	_, err = c.typed.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, absent, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	report(err)
}

func (c *clients) useUntyped(ctx context.Context) {
	storageClasses := schema.GroupVersionResource{Group: "storage.k8s.io", Version: "v1", Resource: "storageclasses"}
	_, err := c.dynamic.Resource(storageClasses).List(ctx, metav1.ListOptions{})
	report(err)

	cronJobs := schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "cronjobs"}
	_, err = c.metadata.Resource(cronJobs).Namespace(namespace).Get(ctx, absent, metav1.GetOptions{})
	report(err)
}

func (c *clients) useInformer(ctx context.Context) {
	lister := c.informers.Networking().V1().Ingresses().Lister()
	c.informers.Start(ctx.Done())
	c.informers.WaitForCacheSync(ctx.Done())
	_, err := lister.Ingresses(namespace).Get(absent)
	report(err)
}
