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
      severity: strict
      fix: Afterwards, run kubectl scale {by} --replicas 1

  - name: authentication-in-use
    because: '{by} could no longer read its metrics'
    source: { <<: *upstream, path: pkg/scaling/resolver/scale_resolvers.go }
    for: { kind: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh] }
    block:
      by:
        - &user
          kind: [*scaled-object, ScaledJob.keda.sh]
          backRef: spec.triggers.authenticationRef[kind=ClusterTriggerAuthentication]
          member: false
        # Without a kind, a trigger names a TriggerAuthentication in its own namespace.
        - { <<: *user, namespace: '{namespace}', backRef: spec.triggers.authenticationRef }
      severity: warn

  - name: resources-remain
    because: nothing would be left to clear the finalizer of {by}
    source: { repository: kedacore/keda-docs, version: a55c5d345e2c, path: content/docs/2.20/deploy.md }
    for: &operator { kind: Deployment.apps, labels: { app.kubernetes.io/name: keda-operator } }
    block:
      by:
        kind: '*.keda.sh'
        namespace: '*'
        fields: { finalizers: finalizer.keda.sh }
        member: false
      severity: strict
      fix: Name them in the same command, and they go first.

  - name: metrics-api-remains
    because: '{by} would go on calling it, and API discovery would report an error'
    source: { <<: *upstream, path: config/metrics-server/api_service.yaml }
    for: { kind: Service, labels: { app.kubernetes.io/part-of: keda-operator } }
    block:
      by:
        kind: APIService.apiregistration.k8s.io
        name: v1beta1.external.metrics.k8s.io
        backRef: spec.service
        member: false
      severity: strict
      fix: Name it in the same command.

  - name: state-stays
    because: KEDA made it at run time, and does not delete it
    source:
      - { <<: *upstream, path: cmd/operator/main.go }
      - { <<: *upstream, path: pkg/certificates/certificate_manager.go }
    for: *operator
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
