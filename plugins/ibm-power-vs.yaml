# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: ibm-power-vs
description: The Cluster API provider for IBM Power VS.

rules:
  - name: image
    because: its spec.clusterName names {object}
    for: &infrastructure { kind: IBMPowerVSCluster.infrastructure.cluster.x-k8s.io }
    member:
      objects: &images
        kind: &image IBMPowerVSImage.infrastructure.cluster.x-k8s.io
        fields: { spec.clusterName: '{name}' }

  - name: stranded-image
    because: the IBMPowerVSCluster of {object} left it behind
    for:
      kind: &cluster Cluster.cluster.x-k8s.io
      fields: { spec.infrastructureRef.kind: IBMPowerVSCluster }
    member:
      objects:
        kind: *image
        fields: { spec.clusterName: '{spec.infrastructureRef.name}' }
        unless: &has-parent { has: { <<: *infrastructure, ref: spec.clusterName } }

  # Nothing but the name is known of a Cluster that went before the run. The provider's templates give
  # the IBMPowerVSCluster the same one.
  - name: namesakes
    because: named after {object}, and no live Cluster uses it
    for: { kind: *cluster, gone: true, fields: { spec: { present: false } } }
    member:
      objects:
        - <<: *infrastructure
          name: '{name}'
          unless: { has: { kind: *cluster, backRef: spec.infrastructureRef } }
        - <<: *images
          unless:
            - *has-parent
            - has: { kind: *cluster, fields: { spec.infrastructureRef.name: '{spec.clusterName}' } }

  - name: image-before-cluster
    because: an image's finalizer reads its IBMPowerVSCluster
    for: *infrastructure
    before: { first: *images, step: [marked, gone] }

  - name: machines-before-image
    because: machines use the image
    for: { kind: *image }
    before:
      first: &users
        kind: IBMPowerVSMachine.infrastructure.cluster.x-k8s.io
        backRef: [spec.imageRef, spec.image.import]

  - name: shared-image
    because: a machine that stays uses it
    for: { kind: *image, root: false, has: &outside-users { <<: *users, member: false } }
    keep: { unlessInside: true }

  - name: image-in-use
    because: it is used by {by}
    for: { kind: *image, root: true }
    block:
      by: *outside-users
      fix: Delete the Machines that use it first, or their Cluster.

finalizers:
  - name: ibmpowervsimage.infrastructure.cluster.x-k8s.io
    clearedBy: the IBM Cloud provider's controller, which in older releases needs the IBMPowerVSCluster
    workloadLabels: &provider { cluster.x-k8s.io/provider: infrastructure-ibmcloud }
    cleansUp: the image in the Power VS workspace
    leaks: the image stays in the cloud
  - name: ibmpowervsmachine.infrastructure.cluster.x-k8s.io
    clearedBy: the IBM Cloud provider's controller
    workloadLabels: *provider
    cleansUp: the virtual server
    leaks: the virtual server runs on, and is billed
  - name: ibmpowervscluster.infrastructure.cluster.x-k8s.io
    clearedBy: the IBM Cloud provider's controller
    workloadLabels: *provider
    cleansUp: the workspace, networks and load balancers that it made
    leaks: those stay in the cloud, and are billed
