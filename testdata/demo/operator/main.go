package main

import (
	"log"

	ctrl "sigs.k8s.io/controller-runtime"

	webv1 "example.com/website-operator/api/v1"
	"example.com/website-operator/internal/controller"
)

func main() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	reconciler := &controller.WebsiteReconciler{Client: mgr.GetClient()}
	if err := ctrl.NewControllerManagedBy(mgr).For(&webv1.Website{}).Complete(reconciler); err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(ctrl.SetupSignalHandler()))
}
