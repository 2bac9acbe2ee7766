# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: open-cluster-management
description: A ManagedCluster on an Open Cluster Management hub, with or without Red Hat's import controller.

rules:
  # The hub never deletes a cluster's Namespace. The import controller does, but not in the next three cases.
  - name: namespace-retained
    because: it has the annotation open-cluster-management.io/retain-namespace
    source: &namespace-deletion
      repository: stolostron/managedcluster-import-controller
      version: 3cd774d772f6
      path: pkg/controller/clusternamespacedeletion/controller.go
    for: &cluster { kind: ManagedCluster.cluster.open-cluster-management.io }
    leaves:
      objects: &retained
        <<: &namespace { kind: Namespace, name: '{name}' }
        annotations: { open-cluster-management.io/retain-namespace: { present: true } }

  - name: namespace-holds-cluster
    because: it holds what the real cluster is provisioned from, and detaching leaves that cluster running
    source: *namespace-deletion
    for: *cluster
    leaves:
      objects: &holds-cluster
        <<: *namespace
        has:
          kind:
            - ClusterDeployment.hive.openshift.io
            - HostedCluster.hypershift.openshift.io
            - InfraEnv.agent-install.openshift.io
            - Cluster.cluster.x-k8s.io
          namespace: '{name}'

  - name: namespace-holds-pods
    because: it holds Pods
    source: *namespace-deletion
    for: *cluster
    leaves:
      objects: &holds-pods
        <<: *namespace
        has:
          kind: Pod
          namespace: '{name}'
          unless:
            name: [curator-job*, prehookjob*, posthookjob*]
            unless: { fields: { status.phase: Running } }

  # Where no import controller has labelled the Namespace, kubectl would leave it. So it goes only if all that
  # it holds came with the hub or with any Namespace. What has an owner is judged by that owner, unless it has a
  # finalizer. A hold shows that a run is deleting the object anyway.
  - name: namespace-holds-others
    because: it holds something that the hub did not put there, and the hub never deletes a Namespace
    source: &hub
      repository: open-cluster-management-io/ocm
      version: v1.3.1
      path: pkg/registration/hub/managedcluster/controller.go
    for: *cluster
    leaves:
      objects: &holds-others
        <<: *namespace
        labels: { cluster.open-cluster-management.io/managedCluster: { present: false } }
        has:
          namespace: '{name}'
          unless:
            - kind:
                - '*.addon.open-cluster-management.io'
                - '*.internal.open-cluster-management.io'
                - '*.work.open-cluster-management.io'
                - '*.rbac.authorization.k8s.io'
                - Lease.coordination.k8s.io
            - {
                kind: '*.*.open-cluster-management.io',
                labels: { '*open-cluster-management.io/*': { present: true } },
              }
            - { kind: ServiceAccount, name: [default, builder, deployer] }
            - { kind: ConfigMap, name: [kube-root-ca.crt, openshift-service-ca.crt] }
            - {
                kind: Secret,
                annotations: { kubernetes.io/service-account.name: [default, builder, deployer] },
              }
            - { kind: '*.*.open-cluster-management.io', fields: { ownerReferences: { present: true } } }
            - fields: { ownerReferences: { present: true }, finalizers: { present: false } }
            - fields: { finalizers: safe-delete.dev/hold }

  - name: namespace-unlabelled
    because: no label shows that it belongs to {object}
    source: *namespace-deletion
    for: *cluster
    leaves:
      objects:
        <<: *namespace
        unless:
          - &hub-label { labels: { open-cluster-management.io/cluster-name: '{name}' } }
          - &import-label { labels: { cluster.open-cluster-management.io/managedCluster: '{name}' } }

  - name: namespace
    because: it is the hub's side of {object}
    source: *namespace-deletion
    for: *cluster
    member:
      objects:
        - <<: [*namespace, *hub-label]
          unless: &in-use [*retained, *holds-cluster, *holds-pods, *holds-others]
        - { <<: [*namespace, *import-label], unless: *in-use }

  # What a `member` rule has added stays a member once the subject is marked. Only a keep takes it out again.
  - name: namespace-in-use
    because: it is retained, or holds something that detaching its cluster must not delete
    source: *namespace-deletion
    for:
      - { kind: Namespace, root: false, has: { <<: *cluster, name: '{name}', root: true, has: *in-use } }
      # The ManagedCluster may have gone by now, or be going with something else.
      - kind: Namespace
        root: false
        unless:
          - unless: [*hub-label, *import-label]
          # These go for a reason of their own.
          - fields: { ownerReferences: { present: true } }
          - annotations: { argocd.argoproj.io/tracking-id: '*' }
          - annotations: { meta.helm.sh/release-name: '*' }
          - labels: { '*/instance': '*' }
          - labels: { kustomize.toolkit.fluxcd.io/name: '*' }
          - unless: *in-use
    keep: true

  - name: deprovision
    because: Hive deprovisions the real cluster, with its volumes
    source: &hive
      repository: openshift/hive
      version: c02e51732cbc
      path: pkg/controller/clusterdeployment/clusterdeployment_controller.go
    for:
      kind: ClusterDeployment.hive.openshift.io
      fields: { finalizers: hive.openshift.io/deprovision }
      unless: { fields: { spec.preserveOnDelete: true } }
    destroys:
      data: true
      fix: kubectl patch {object} --type=merge -p '{{"spec":{{"preserveOnDelete":true}}}}'

  - name: remote-claims
    because: >-
      its agent deletes the claims {spec.workload.manifests[kind=PersistentVolumeClaim].metadata.name} on the cluster
      {namespace}, and their data may go with them
    source: &work-agent
      <<: *hub
      path: pkg/work/spoke/controllers/finalizercontroller/manifestwork_finalize_controller.go
    for:
      kind: ManifestWork.work.open-cluster-management.io
      fields: { spec.workload.manifests.kind: PersistentVolumeClaim }
      unless: { fields: { spec.deleteOption.propagationPolicy: Orphan } }
    destroys:
      data: true
      fix: Set its spec.deleteOption.propagationPolicy to Orphan first.

  - name: rights
    because: it gives the agent of {object} its rights
    source: *hub
    for: *cluster
    member:
      managed: true
      objects:
        - &cluster-rights
          kind: ClusterRole*.rbac.authorization.k8s.io
          name: open-cluster-management:managedcluster:{name}
          # Every cluster's bindings refer to these two.
          unless:
            name:
              [
                open-cluster-management:managedcluster:work,
                open-cluster-management:managedcluster:registration,
              ]
        - &rights
          kind: RoleBinding.rbac.authorization.k8s.io
          namespace: '{name}'
          name:
            - open-cluster-management:managedcluster:{name}:work
            - open-cluster-management:managedcluster:{name}:registration

  # A ClusterManagementAddOn, which every cluster shares, manages each add-on.
  - name: add-ons-and-works
    because: it is deployed to {object}
    source: &clean-up { <<: *hub, path: pkg/registration/hub/gc/gc_resources.go }
    for: *cluster
    member:
      despiteOwners: true
      objects:
        - &add-ons { kind: ManagedClusterAddOn.addon.open-cluster-management.io, namespace: '{name}' }
        - &works { kind: ManifestWork.work.open-cluster-management.io, namespace: '{name}' }

  # Without its clean-up feature the hub deletes no work, but then the ManagedCluster never goes.
  - name: cannot-keep
    because: the hub would delete {by}
    source: [*clean-up, *hub]
    for: { <<: *cluster, fields: { finalizers: cluster.open-cluster-management.io/*resource-cleanup } }
    deletes:
      objects: [*add-ons, *works, *rights, *cluster-rights]
      fix: Stop keeping that. To leave what a work deployed, set its spec.deleteOption.propagationPolicy to Orphan.

  - name: cannot-keep-namespace
    because: the import controller would delete {by}
    source: *namespace-deletion
    for: *cluster
    deletes:
      objects: { <<: [*namespace, *import-label], unless: *in-use }
      fix: kubectl annotate {by} open-cluster-management.io/retain-namespace=

  # A hub without its clean-up feature deletes no work, yet its finalizer waits until none is left. So the
  # Namespace, add-ons and works are not `managed`, and go as soon as the cluster is marked.
  - name: hub-restores
    because: the hub makes it again until {object} is marked
    source: [*hub, { <<: *hub, path: pkg/addon/controllers/addonmanagement/addon_install_reconciler.go }]
    for: *cluster
    recreates:
      until: marked
      objects: [*namespace, *add-ons, *works, *rights, *cluster-rights]

  - name: add-ons-first
    because: add-ons go before the other works
    source: [*clean-up, { <<: *hub, path: pkg/registration/hub/manager.go }]
    for: *cluster
    before:
      first: *add-ons
      then: { <<: *works, unless: &add-on-work { fields: { ownerReferences.kind: ManagedClusterAddOn } } }

  # The import controller deploys the agent itself by two works. Up to 2.8 they have no cleanup priority.
  - name: agent-last
    because: the agent has to clear the other works before its own are deleted
    source: &agent-removal
      <<: *namespace-deletion
      version: f73744064279
      path: pkg/controller/manifestwork/manifestwork_controller.go
    for: *cluster
    before:
      first: *works
      then:
        <<:
          - *works
          - &agent-work { name: ['{name}-klusterlet', '{name}-klusterlet-crds'] }

  - name: agent-definitions-last
    because: deleting the klusterlet's CRD removes the agent
    source: *agent-removal
    for: *cluster
    before:
      first: { <<: *works, name: '{name}-klusterlet' }
      then: { <<: *works, name: '{name}-klusterlet-crds' }

  - name: cleanup-priority
    because: &lowest-first the lowest cleanup priority goes first
    source: *clean-up
    for: *cluster
    before:
      rank: &by-priority
        among: { <<: *works, unless: [*add-on-work, *agent-work] }
        by: annotations[open-cluster-management.io/cleanup-priority]
        first: lowest
        range: [0, 100]
        default: 0

  - name: add-on-cleanup-priority
    because: *lowest-first
    source: *clean-up
    for: *cluster
    before:
      rank: { <<: *by-priority, among: *add-ons }

  - name: rights-last
    because: the agent needs its rights to clean up
    source: *hub
    for: *cluster
    before:
      step: [marked, gone]
      first: [*add-ons, *works]
      then: [*rights, *cluster-rights]

  - name: cluster-outlives-add-ons
    because: an add-on's pre-delete hook needs the ManagedCluster
    source: &add-on-manager
      <<: *hub
      path: vendor/open-cluster-management.io/addon-framework/pkg/addonmanager/controllers/agentdeploy/controller.go
    for: *cluster
    before: { first: *add-ons, step: gone }

  - name: agent-unavailable
    because: only the agent on {by}, which is not available, can clear it; if that is gone for good, strip it
    source: *work-agent
    for:
      kind: ManifestWork.work.open-cluster-management.io
      fields: { finalizers: cluster.open-cluster-management.io/manifest-work-cleanup }
    block:
      by:
        <<: *cluster
        name: '{namespace}'
        fields:
          status.conditions[type=ManagedClusterConditionAvailable].status: ['False', Unknown]
      severity: warn
      hangs: true
      fix: kubectl describe {by}

finalizers:
  - name: cluster.open-cluster-management.io/manifest-work-cleanup
    source: [*work-agent, *hub]
    clearedBy: the work agent on the managed cluster (on a RoleBinding, the hub, once no work is left)
    cleansUp: what the work deployed to the managed cluster
    leaks: the workloads stay on the managed cluster
  - name: cluster.open-cluster-management.io/api-resource-cleanup
    source: *hub
    clearedBy: the hub's registration controller, once no work is left
    workloadLabels: &registration { app: clustermanager-registration-controller }
    cleansUp: the rights of the cluster's agent
  - name: cluster.open-cluster-management.io/resource-cleanup
    source: { <<: *hub, path: pkg/registration/hub/gc/controller.go }
    clearedBy: the hub's registration controller
    workloadLabels: *registration
    cleansUp: the cluster's add-ons and works
  # Up to 2.8 it waits to be last. Later releases delete the Namespace only once at most one finalizer is left.
  - name: managedcluster-import-controller.open-cluster-management.io/cleanup
    source:
      - { <<: *agent-removal, path: pkg/controller/managedcluster/managedcluster_controller.go }
      - &import-clean-up
        <<: *namespace-deletion
        path: pkg/controller/resourcecleanup/resourcecleanup_controller.go
    clearedBy: the import controller, once no add-on is left
    cleansUp: the cluster's add-ons
    waitsToBeLast: true
  - name: managedcluster-import-controller.open-cluster-management.io/manifestwork-cleanup
    source: [*agent-removal, *import-clean-up]
    clearedBy: the import controller, once no work is left
    cleansUp: the works that deploy the cluster's agent
    leaks: the agent stays on the managed cluster
  - name:
      [
        '*.open-cluster-management.io/addon-pre-delete',
        '*.open-cluster-management.io/hosting-addon-pre-delete',
      ]
    source: *add-on-manager
    clearedBy: the add-on's manager, once its pre-delete hook has run
    leaks: whatever the hook cleans up on the managed cluster
  - name: '*.open-cluster-management.io/hosting-manifests-cleanup'
    source: *add-on-manager
    clearedBy: the add-on's manager
    cleansUp: the add-on's works for the hosting cluster
    leaks: the add-on's workloads stay on the hosting cluster
  - name: hive.openshift.io/deprovision
    source: *hive
    clearedBy: Hive
    cleansUp: the real cluster
    leaks: the cluster's cloud resources, which may still be billed
