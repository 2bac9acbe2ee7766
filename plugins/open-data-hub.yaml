# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: open-data-hub
description: The components of an Open Data Hub DataScienceCluster.

rules:
  # The operator owns what it creates, and also labels what it found in place, so the label alone proves nothing.
  # An MCAD and an InstaScale are the exception: early releases leave them running without an owner.
  # The label does not say which DataScienceCluster it means, so it counts only when there is no other.
  - name: components
    because: a component of the only DataScienceCluster
    source: &labelling
      repository: opendatahub-io/opendatahub-operator
      version: v2.19.0
      path: pkg/deploy/deploy.go
    for:
      kind: &dsc DataScienceCluster.datasciencecluster.opendatahub.io
      unless: { has: { kind: *dsc } }
    member:
      managed: true
      objects:
        via: &configured
          kind: DSCInitialization.dscinitialization.opendatahub.io
          fields: { spec.applicationsNamespace: '*' }
        namespace: '{spec.applicationsNamespace}'
        kind: &unowned [MCAD.codeflare.codeflare.dev, InstaScale.codeflare.codeflare.dev]
        labels: &codeflare-label { app.opendatahub.io/codeflare: 'true' }
        unless: &spared
          - annotations: &unmanaged { opendatahub.io/managed: 'false' }
          # The releases that write this, from 2.22, give an owner to all that they mean to go.
          - annotations: { platform.opendatahub.io/instance.uid: { present: true } }

  - name: default-components
    because: a component of the only DataScienceCluster
    source:
      [
        *labelling,
        { <<: *labelling, version: v2.1.0, path: apis/dscinitialization/v1alpha1/dscinitialization_types.go },
      ]
    for: { kind: *dsc, unless: { has: [{ kind: *dsc }, *configured] } }
    member:
      managed: true
      objects: { kind: *unowned, namespace: opendatahub, labels: *codeflare-label, unless: *spared }

  - name: not-owned
    because: the operator leaves what it does not own
    source:
      &deploying { <<: *labelling, version: v2.35.0, path: pkg/controller/actions/deploy/action_deploy.go }
    for: { kind: *dsc, unless: { has: { kind: *dsc } } }
    leaves:
      objects: &ownerless-components
        - &ownerless
          namespace: opendatahub
          labels: { app.opendatahub.io/*: 'true' }
          fields: { ownerReferences: { present: false } }
        - { <<: *ownerless, via: *configured, namespace: '{spec.applicationsNamespace}' }

  - name: ambiguous
    because: its label does not say which DataScienceCluster it belongs to
    source: *labelling
    for: { kind: *dsc, has: { kind: *dsc } }
    leaves: { objects: *ownerless-components }

  # Early releases own what later ones leave. A root goes, as it would with kubectl.
  - name: platform
    because: it holds users' own objects
    source: [*labelling, *deploying]
    for:
      kind: [Namespace, CustomResourceDefinition.apiextensions.k8s.io]
      root: false
      fields: { ownerReferences.kind: DataScienceCluster }
    keep: true

  - name: users-own
    because: it belongs to the user
    source:
      - *deploying
      - { <<: *deploying, path: internal/controller/components/dashboard/dashboard_controller.go }
    for:
      - kind: OdhDashboardConfig.opendatahub.io
        root: false
        fields: &owned-by-operator
          ownerReferences.apiVersion:
            [datasciencecluster.opendatahub.io/*, components.platform.opendatahub.io/*]
      - { annotations: *unmanaged, root: false, fields: *owned-by-operator }
    keep: { unlessInside: true }

  - name: components-return
    because: components are deployed again even while {object} is terminating
    source:
      <<: *labelling
      version: v2.1.0
      path: controllers/datasciencecluster/datasciencecluster_controller.go
    for: { kind: *dsc }
    recreates:
      until: gone
      objects:
        - { is: dependent }
        - { is: below, fields: { ownerReferences: { present: false } } }

  # The collector takes what the DataScienceCluster owned as soon as that is gone, so these are held too.
  - name: codeflare-operator-last
    because: the CodeFlare operator clears the finalizer of {object}
    source: &codeflare
      repository: project-codeflare/codeflare-operator
      version: v0.1.0
      path: controllers/mcad_controller.go
    for: { kind: *unowned }
    before:
      step: [marked, gone]
      then:
        kind: [Deployment.apps, ServiceAccount, ConfigMap, Secret, '*.rbac.authorization.k8s.io']
        labels: *codeflare-label
        unless: { fields: { ownerReferences.apiVersion: codeflare.codeflare.dev/* } }

finalizers:
  - name: codeflare.codeflare.dev/finalizer
    source: [*codeflare, { <<: *codeflare, path: config/manager/manager.yaml }]
    clearedBy: the CodeFlare operator
    workloadLabels: { app.kubernetes.io/name: codeflare-operator }
    cleansUp: the roles and bindings that an MCAD or an InstaScale cannot own
    leaks: ClusterRoles and their bindings
  # Open Data Hub and OpenShift AI label the operator's Pods differently.
  - name:
      - platform.opendatahub.io/finalizer
      - datasciencecluster.opendatahub.io/finalizer
      - dscinitialization.opendatahub.io/finalizer
    source:
      - { <<: *deploying, path: pkg/controller/reconciler/reconciler.go }
      - { <<: *labelling, path: controllers/datasciencecluster/datasciencecluster_controller.go }
      - { <<: *deploying, path: internal/controller/dscinitialization/dscinitialization_controller.go }
    clearedBy: the Open Data Hub operator
