package main

import (
	"context"
	"log"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	examplev1 "example.com/widget-operator/api/v1"
)

type reconciler struct {
	client.Client
	reader     client.Reader
	clients    *clients
	coreEvents record.EventRecorder
	events     events.EventRecorder
}

func newReconciler(mgr ctrl.Manager) *reconciler {
	return &reconciler{
		Client:     mgr.GetClient(),
		reader:     mgr.GetAPIReader(),
		clients:    newClients(mgr.GetConfig()),
		coreEvents: mgr.GetEventRecorderFor("widget-operator"),
		events:     mgr.GetEventRecorder("widget-operator"),
	}
}

// absent names objects that do not exist. The server says NotFound only to those who may ask.
const absent = "absent"

// report logs a failure and goes on, so that one pass makes every call.
func report(err error) {
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
		log.Print(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// Reconcile repeats, since a helper updates, and a recorder patches, only what an earlier pass made.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := &examplev1.Widget{}
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil {
		return ctrl.Result{}, err
	}
	r.read(ctx)
	r.readUntyped(ctx)
	r.write(ctx, widget)
	r.useHelpers(ctx, widget)
	r.clients.useTyped(ctx)
	r.clients.useUntyped(ctx)
	r.clients.useInformer(ctx)
	log.Print("made every call")
	return ctrl.Result{RequeueAfter: time.Second}, nil
}

func (r *reconciler) read(ctx context.Context) {
	key := client.ObjectKey{Namespace: namespace, Name: absent}
	report(r.Get(ctx, key, &corev1.PodTemplate{}))
	report(r.List(ctx, &corev1.PersistentVolumeClaimList{}, client.InNamespace(namespace)))
	report(r.Get(ctx, key, &corev1.Secret{}))
	report(r.reader.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}))
	report(r.reader.List(ctx, &corev1.NodeList{}))
	report(r.SubResource("scale").Get(ctx, &appsv1.StatefulSet{ObjectMeta: named(absent)}, &autoscalingv1.Scale{}))
}

// The cache holds metadata-only objects, and not unstructured ones.
func (r *reconciler) readUntyped(ctx context.Context) {
	key := client.ObjectKey{Namespace: namespace, Name: absent}
	autoscaler := &unstructured.Unstructured{}
	autoscaler.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"))
	report(r.Get(ctx, key, autoscaler))

	revision := &metav1.PartialObjectMetadata{}
	revision.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	report(r.Get(ctx, key, revision))
}

func (r *reconciler) write(ctx context.Context, widget *examplev1.Widget) {
	nothing := client.RawPatch(types.MergePatchType, []byte("{}"))
	settings := &corev1.ConfigMap{ObjectMeta: named("settings")}
	report(r.Create(ctx, settings))
	report(r.Update(ctx, settings))
	report(r.Patch(ctx, settings, nothing))
	report(r.Delete(ctx, settings))
	report(r.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(namespace), client.MatchingLabels{"widget": absent}))
	report(r.Apply(ctx, networkingv1ac.NetworkPolicy("widget", namespace), client.FieldOwner("widget-operator")))

	widget.Status.Ready = true
	report(r.Status().Update(ctx, widget))
	report(r.Status().Patch(ctx, widget, nothing))

	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"replicationcontrollers"}, Verbs: []string{"get"}}
	report(r.Create(ctx, &rbacv1.Role{ObjectMeta: named("agent"), Rules: []rbacv1.PolicyRule{rule}}))
}

func (r *reconciler) useHelpers(ctx context.Context, widget *examplev1.Widget) {
	pass := map[string]string{"pass": strconv.FormatInt(time.Now().UnixNano(), 10)}
	agent := &corev1.ServiceAccount{ObjectMeta: named("agent")}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, agent, func() error {
		agent.Labels = pass
		return nil
	})
	report(err)

	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("agent")}
	_, err = controllerutil.CreateOrPatch(ctx, r.Client, budget, func() error {
		budget.Labels = pass
		budget.Status.ExpectedPods++
		return nil
	})
	report(err)

	service := &corev1.Service{ObjectMeta: named("widget"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	report(controllerutil.SetControllerReference(widget, service, r.Scheme()))
	report(r.Create(ctx, service))

	r.coreEvents.Event(widget, corev1.EventTypeNormal, "Reconciled", "made every call")
	r.events.Eventf(widget, nil, corev1.EventTypeNormal, "Reconciled", "Reconcile", "made every call")
}
