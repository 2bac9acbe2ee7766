# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: keda
description: KEDA's ScaledObjects, ScaledJobs and metrics API.

rules:
  - name: left-at-zero
    because: '{by} has no replicas now, and nothing would scale it up again'
    source: &upstream
      repository: kedacore/keda
      version: v2.20.2
      path: controllers/keda/scaledobject_finalizer.go
    for:
      kind: &scaled-object ScaledObject.keda.sh
      unless: { fields: { spec.advanced.restoreToOriginalReplicaCount: true } }
    block:
      by:
        - { kind: Deployment.apps, ref: spec.scaleTargetRef, fields: { spec.replicas: 0 }, member: false }
        # A target without a kind is a Deployment.
        - kind: StatefulSet.apps
          ref: spec.scaleTargetRef
          fields: { kind: '{spec.scaleTargetRef.kind}', spec.replicas: 0 }
          member: false
      hazard: in-use
      fix: Afterwards, run kubectl scale {by} --replicas 1

  - name: scaled-object-uses
    because: it can no longer read its metrics
    source:
      - { <<: *upstream, path: apis/keda/v1alpha1/scaledobject_types.go }
      - &resolvers { <<: *upstream, path: pkg/scaling/resolver/scale_resolvers.go }
    for: { kind: *scaled-object }
    uses:
      under: spec
      references:
        - kind: &authentications [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]
          at: triggers.authenticationRef
        - kind: [Deployment.apps, StatefulSet.apps, '*.*.*']
          at: scaleTargetRef
          companion: true
          effect: it is left with nothing to scale

  # A `uses` rule would keep the conventions from reading a ScaledJob's Pod template.
  - name: authentication-in-use
    because: they can no longer read their metrics
    source: *resolvers
    for: { kind: *authentications }
    breaks:
      objects:
        - {
            kind: ScaledJob.keda.sh,
            backRef: 'spec.triggers.authenticationRef[kind=ClusterTriggerAuthentication]',
          }
        # Without a kind, a trigger names a TriggerAuthentication in its own namespace.
        - { kind: ScaledJob.keda.sh, namespace: '{namespace}', backRef: spec.triggers.authenticationRef }

  - name: state-stays
    because: KEDA made it at run time, and does not delete it
    source:
      - { <<: *upstream, path: cmd/operator/main.go }
      - { <<: *upstream, path: pkg/certificates/certificate_manager.go }
    for: { kind: Deployment.apps, labels: { app.kubernetes.io/name: keda-operator } }
    leaves:
      objects:
        - { kind: Lease.coordination.k8s.io, name: operator.keda.sh }
        - { kind: Secret, name: kedaorg-certs }

finalizers:
  - name: finalizer.keda.sh
    source: [*upstream, { <<: *upstream, path: config/manager/manager.yaml }]
    clearedBy: the KEDA operator
    workloadLabels: { app: keda-operator }
    cleansUp: its scaling loop and, where a ScaledObject asks for it, the target's replica count
    leaks: the target keeps the replicas that it has now, which may be none
