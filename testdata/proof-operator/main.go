// This operator makes every kind of call that fixperms reads, and does nothing useful. Each kind
// has a resource or a verb to itself where it can, so that one grant cannot hide the lack of another.
package main

import (
	"context"
	"flag"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	examplev1 "example.com/widget-operator/api/v1"
)

const namespace = "widgets"

func main() {
	metrics := flag.String("metrics-bind-address", "0", "where to serve metrics")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), *metrics); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, metrics string) error {
	examplev1.AddToScheme(scheme.Scheme)
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		LeaderElection:                true,
		LeaderElectionID:              "widget-operator",
		LeaderElectionNamespace:       namespace,
		LeaderElectionReleaseOnCancel: true,
		Metrics:                       server.Options{BindAddress: metrics, FilterProvider: filters.WithAuthenticationAndAuthorization},
		Client:                        client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	})
	if err != nil {
		return err
	}
	err = mgr.GetFieldIndexer().IndexField(ctx, &corev1.ConfigMap{}, "widget", func(o client.Object) []string {
		return []string{o.GetLabels()["widget"]}
	})
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(mgr).
		For(&examplev1.Widget{}).
		Owns(&corev1.Service{}).
		Watches(&corev1.LimitRange{}, handler.Funcs{}).
		WatchesMetadata(&appsv1.ReplicaSet{}, handler.Funcs{}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.ResourceQuota{}, handler.TypedFuncs[*corev1.ResourceQuota, ctrl.Request]{})).
		Complete(newReconciler(mgr))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
