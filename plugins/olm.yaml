# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: olm
description: Operators that Operator Lifecycle Manager installs.

rules:
  - name: subscription
    because: it would install {object} again
    for: &csv
      kind: ClusterServiceVersion.operators.coreos.com
      unless: &copy { labels: { olm.copiedFrom: '*' } }
    member:
      objects: &subscriptions
        - { kind: &subscription Subscription.operators.coreos.com, fields: { status.installedCSV: '{name}' } }
        - { kind: *subscription, fields: { status.currentCSV: '{name}' } }

  - name: subscription-first
    because: a Subscription installs its operator again
    for: *csv
    before: { first: *subscriptions }

  - name: resources-first
    because: the operator clears the finalizers of its resources
    for: *csv
    before:
      first: &resources { resource: '{spec.customresourcedefinitions.owned.name}', namespace: '*' }

  - name: resources-remain
    because: nothing would be left to run {by}
    for: *csv
    block:
      by: { <<: *resources, member: false }
      severity: warn
      fix: Name them in the same command, and they go first.

  - name: operator-remains
    because: its operator, {by}, stays installed
    for: { kind: *subscription, root: true }
    block:
      by: { <<: *csv, ref: status.installedCSV, member: false }
      severity: warn
      fix: Name that instead, and the Subscription goes with it.

regenerated: { kind: ClusterServiceVersion.operators.coreos.com, <<: *copy }

finalizers:
  - name: operators.coreos.com/csv-cleanup
    clearedBy: the OLM operator
    workloadLabels: { app: olm-operator }
    cleansUp: the operator's cluster-scoped rights and webhooks
    leaks: ClusterRoles, their bindings and webhook configurations
