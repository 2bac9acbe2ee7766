# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: azure-service-operator
description: The resources of Azure Service Operator v2.

# A selector with only `unless: [A, B]` fits what is neither.
rules:
  # The operator's own default policy is in a Secret, which no rule reads.
  - name: cloud-resource
    because: &deleted its resource in Azure is deleted, unless the operator's default policy spares it
    source: &deletion
      - &reconciler
        repository: Azure/azure-service-operator
        version: 890006e43192
        path: v2/internal/reconcilers/generic/generic_reconciler.go
      - &arm
        <<: *reconciler
        version: 478ef3c2358e
        path: v2/internal/reconcilers/arm/azure_generic_arm_reconciler_instance.go
      - { <<: *reconciler, version: 3b44917d8d97, path: v2/internal/reconcilers/reconcile_policy.go }
      - {
          <<: *reconciler,
          version: c8df6ec0ed02,
          path: v2/internal/reconcilers/generic/generic_reconciler_test.go,
        }
    for:
      <<: &managed
        kind: &resources '*.*.azure.com'
        fields: { finalizers: &finalizer serviceoperator.azure.com/finalizer }
      unless:
        - &spared
          unless:
            unless:
              - annotations: &sparing { serviceoperator.azure.com/reconcile-policy: [skip, detach-on-delete] }
              - annotations: { serviceoperator.azure.com/reconcile-policy: { present: false } }
                has: { kind: Namespace, name: '{namespace}', annotations: *sparing }
              # It was never sent to Azure. Database users and Entra's objects get no such ID.
              - annotations: { serviceoperator.azure.com/resource-id: { present: false } }
                unless: { kind: [&user User.*.azure.com, '*.entra.azure.com'] }
        # Any kind that is not listed here may hold data.
        - kind: &without-data
            - '*.network.azure.com'
            - '*.network.frontdoor.azure.com'
            - '*.authorization.azure.com'
            - '*.managedidentity.azure.com'
            - '*FirewallRule.*.azure.com'
            - VirtualMachine*.compute.azure.com
            - ManagedClustersAgentPool.containerservice.azure.com
            - MaintenanceConfiguration.containerservice.azure.com
            - FleetsMember.containerservice.azure.com
        - kind: [*user, &group ResourceGroup.resources.azure.com]
    destroys:
      data: true
      fix: &detach kubectl annotate --overwrite {object} serviceoperator.azure.com/reconcile-policy=detach-on-delete

  - name: cloud-infrastructure
    because: *deleted
    source: *deletion
    for: { <<: *managed, kind: *without-data, unless: *spared }
    destroys: { data: false, fix: *detach }

  - name: resource-group
    because: Azure deletes the group with all that is in it, also what this cluster does not manage
    source: *deletion
    for: { <<: *managed, kind: *group, unless: *spared }
    destroys: { data: true, fix: *detach }

  - name: database-user
    because: it is dropped from {by}
    source:
      { <<: *reconciler, version: e2e1e546190e, path: v2/internal/reconcilers/mysql/mysql_user_reconciler.go }
    for: { <<: *managed, kind: *user, unless: *spared }
    destroys: { data: false, by: { kind: *resources, is: owner }, until: gone, fix: *detach }

  # Leaf-first would stall on a child that cannot be deleted by itself, such as a cluster's last system pool.
  - name: parent-first
    because: Azure deletes a resource with its parent, and some only that way
    source:
      - *arm
      - &owners { <<: *reconciler, version: '707631394285', path: v2/internal/reconcilers/common.go }
    for: *managed
    recreates: { objects: &children { <<: *managed, is: dependent }, until: gone }

  - name: cannot-keep
    because: Azure would delete the resource of {by} with its parent
    source: [*arm, *owners]
    for: &destroyed { <<: *managed, unless: *spared }
    deletes: { objects: *children, fix: *detach }

  - name: spared-child
    because: Azure deletes the resource of {by} with it, whatever the policy of that says
    source: [*arm, *owners]
    for: *destroyed
    destroys:
      data: true
      by: { <<: *children, annotations: *sparing, unless: [kind: *without-data, kind: *user] }
      fix: *detach

  - name: credentials-last
    because: the operator logs in to Azure with it
    source: *arm
    for: *destroyed
    before:
      then:
        - { kind: Secret, name: '{annotations[serviceoperator.azure.com/credential-from]}' }
        - { kind: Secret, name: aso-credential }

finalizers:
  - name: *finalizer
    source: *reconciler
    clearedBy: Azure Service Operator
    workloadLabels: { app.kubernetes.io/name: azure-service-operator }
    cleansUp: the resource in Azure, unless its policy is skip or detach-on-delete
    leaks: the resource in Azure, which may still be billed
