# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: open-cluster-management
description: A ManagedCluster on an Open Cluster Management hub.

rules:
  - name: namespace
    because: it is the hub's side of {object}
    for: &cluster { kind: ManagedCluster.cluster.open-cluster-management.io }
    member:
      objects: &namespace
        kind: Namespace
        name: '{name}'
        labels: { open-cluster-management.io/cluster-name: '{name}' }

  - name: rights
    because: it gives the agent of {object} its rights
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
    for: *cluster
    member:
      despiteOwners: true
      objects:
        - &add-ons { kind: ManagedClusterAddOn.addon.open-cluster-management.io, namespace: '{name}' }
        - &works { kind: ManifestWork.work.open-cluster-management.io, namespace: '{name}' }

  # A hub without its clean-up feature deletes no work, yet its finalizer waits until none is left. So the
  # Namespace, add-ons and works are not `managed`, and go as soon as the cluster is marked.
  - name: hub-restores
    because: the hub makes it again until {object} is marked
    for: *cluster
    recreates:
      until: marked
      objects: [*namespace, *add-ons, *works, *rights, *cluster-rights]

  - name: add-ons-first
    because: add-ons go before the other works
    for: *cluster
    before:
      first: *add-ons
      then: &other-works { <<: *works, unless: { fields: { ownerReferences.kind: ManagedClusterAddOn } } }

  - name: cleanup-priority
    because: the lowest cleanup priority goes first
    for: *cluster
    before:
      rank:
        among: *other-works
        by: annotations[open-cluster-management.io/cleanup-priority]
        first: lowest
        default: -1

  - name: rights-last
    because: the agent needs its rights to clean up
    for: *cluster
    before:
      step: [marked, gone]
      first: [*add-ons, *works]
      then: [*rights, *cluster-rights]

  - name: cluster-outlives-add-ons
    because: an add-on's pre-delete hook needs the ManagedCluster
    for: *cluster
    before: { first: *add-ons, step: gone }

  - name: agent-unavailable
    because: only the agent on {by}, which is not available, can clear it; if that is gone for good, strip it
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
    clearedBy: the work agent on the managed cluster (on a RoleBinding, the hub, once no work is left)
    cleansUp: what the work deployed to the managed cluster
    leaks: the workloads stay on the managed cluster
  - name:
      - cluster.open-cluster-management.io/api-resource-cleanup
      - cluster.open-cluster-management.io/resource-cleanup
    clearedBy: the hub's registration controller
    cleansUp: the cluster's add-ons, works and rights
  - name:
      [
        '*.open-cluster-management.io/addon-pre-delete',
        '*.open-cluster-management.io/hosting-addon-pre-delete',
      ]
    clearedBy: the add-on's manager, once its pre-delete hook has run
    leaks: whatever the hook cleans up on the managed cluster
