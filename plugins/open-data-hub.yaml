# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: open-data-hub
description: The components of an Open Data Hub DataScienceCluster.

rules:
  # The label does not say which DataScienceCluster it means, so it counts only when there is no other.
  - name: components
    because: a component of the only DataScienceCluster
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
        labels: &component { app.opendatahub.io/*: 'true' }

  - name: default-components
    because: a component of the only DataScienceCluster
    for: { kind: *dsc, unless: { has: [{ kind: *dsc }, *configured] } }
    member:
      managed: true
      objects: { namespace: opendatahub, labels: *component }

  - name: instance
    because: annotated as part of {object}
    for: { kind: *dsc }
    member:
      managed: true
      objects:
        annotations: { platform.opendatahub.io/instance.uid: '{uid}' }
        unless: { kind: &staying [Namespace, CustomResourceDefinition.apiextensions.k8s.io] }

  - name: platform
    because: it holds users' own objects
    for:
      kind: *staying
      root: false
      fields: { ownerReferences.kind: DataScienceCluster }
    keep: true

  - name: components-return
    because: components are deployed again even while {object} is terminating
    for: { kind: *dsc }
    recreates:
      until: gone
      objects:
        - { is: dependent }
        - { is: below, fields: { ownerReferences: { present: false } } }

  # The collector takes what the DataScienceCluster owned as soon as that is gone, so these are held too.
  - name: codeflare-operator-last
    because: the CodeFlare operator clears the finalizer of {object}
    for: { kind: [MCAD.codeflare.codeflare.dev, InstaScale.codeflare.codeflare.dev] }
    before:
      step: [marked, gone]
      then:
        kind: [Deployment.apps, ServiceAccount, ConfigMap, Secret, '*.rbac.authorization.k8s.io']
        labels: { app.opendatahub.io/codeflare: 'true' }
        unless: { fields: { ownerReferences.apiVersion: codeflare.codeflare.dev/* } }

finalizers:
  - name: codeflare.codeflare.dev/finalizer
    clearedBy: the CodeFlare operator
    cleansUp: the cluster-scoped objects of an MCAD or an InstaScale
    leaks: ClusterRoles and ClusterRoleBindings
  - name: [platform.opendatahub.io/finalizer, dscinitialization.opendatahub.io/finalizer]
    clearedBy: the Open Data Hub operator
