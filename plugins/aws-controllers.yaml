# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: aws-controllers
description: The resources of AWS Controllers for Kubernetes (ACK).

rules:
  # Any policy but "delete" retains. A terminating CRD spares nothing.
  - name: delete-policy
    because: its resource in AWS is deleted
    source: &runtime
      repository: aws-controllers-k8s/runtime
      version: v0.61.0
      path: pkg/runtime/reconciler.go
    for:
      <<: &set-to-delete
        kind: &resources '*.*.services.k8s.aws'
        fields: &managed { finalizers: &finalizer finalizers.*.services.k8s.aws/* }
        annotations: { services.k8s.aws/deletion-policy: delete }
      unless:
        - &read-only { annotations: { services.k8s.aws/read-only: { anyCase: 'true' } } }
        # Any kind that is not listed here may hold data.
        - &without-data
          kind:
            - VPC*.ec2.services.k8s.aws
            - Subnet.ec2.services.k8s.aws
            - SecurityGroup*.ec2.services.k8s.aws
            - Route*.ec2.services.k8s.aws
            - InternetGateway.ec2.services.k8s.aws
            - NATGateway.ec2.services.k8s.aws
            - NetworkACL*.ec2.services.k8s.aws
            - TransitGateway*.ec2.services.k8s.aws
            - LaunchTemplate.ec2.services.k8s.aws
            - Instance.ec2.services.k8s.aws
            - ElasticIPAddress.ec2.services.k8s.aws
            - '*.elbv2.services.k8s.aws'
            - '*.iam.services.k8s.aws'
            - Nodegroup.eks.services.k8s.aws
            - FargateProfile.eks.services.k8s.aws
            - AccessEntry.eks.services.k8s.aws
            - PodIdentityAssociation.eks.services.k8s.aws
    destroys:
      data: true
      fix: &retain kubectl annotate --overwrite {object} services.k8s.aws/deletion-policy=retain

  - name: delete-policy-of-infrastructure
    because: its resource in AWS is deleted
    source: *runtime
    for: { <<: [*without-data, *set-to-delete], unless: *read-only }
    destroys: { data: false, fix: *retain }

  # A Namespace's policy has the service in its key, and a key is no template, so common services are listed.
  - name: default-policy
    because: &by-default-policy its resource in AWS is deleted, unless a default policy retains it
    source: &defaults [*runtime, { <<: *runtime, path: pkg/runtime/cache/namespace.go }]
    for:
      <<: &by-default
        kind: *resources
        fields: *managed
        annotations: { services.k8s.aws/deletion-policy: { present: false } }
      unless:
        - *read-only
        - *without-data
        - &retained-by-namespace
          unless:
            unless:
              - kind: '*.dynamodb.services.k8s.aws'
                has:
                  <<: &home
                    kind: Namespace
                    name: '{namespace}'
                    unless: { name: [kube-system, kube-public, kube-node-lease] }
                  annotations: { dynamodb.services.k8s.aws/deletion-policy: retain }
              - kind: '*.ec2.services.k8s.aws'
                has: { <<: *home, annotations: { ec2.services.k8s.aws/deletion-policy: retain } }
              - kind: '*.ecr.services.k8s.aws'
                has: { <<: *home, annotations: { ecr.services.k8s.aws/deletion-policy: retain } }
              - kind: '*.eks.services.k8s.aws'
                has: { <<: *home, annotations: { eks.services.k8s.aws/deletion-policy: retain } }
              - kind: '*.iam.services.k8s.aws'
                has: { <<: *home, annotations: { iam.services.k8s.aws/deletion-policy: retain } }
              - kind: '*.rds.services.k8s.aws'
                has: { <<: *home, annotations: { rds.services.k8s.aws/deletion-policy: retain } }
              - kind: '*.s3.services.k8s.aws'
                has: { <<: *home, annotations: { s3.services.k8s.aws/deletion-policy: retain } }
              - kind: '*.sqs.services.k8s.aws'
                has: { <<: *home, annotations: { sqs.services.k8s.aws/deletion-policy: retain } }
    destroys: { data: true, fix: *retain }

  - name: default-policy-of-infrastructure
    because: *by-default-policy
    source: *defaults
    for: { <<: [*without-data, *by-default], unless: [*read-only, *retained-by-namespace] }
    destroys: { data: false, fix: *retain }

  - name: namespace-policy
    because: its Namespace's policy retains it in AWS, but not if its controller watches a single namespace
    source: &single-namespace { <<: *runtime, path: pkg/runtime/service_controller.go }
    for: &retained { <<: *by-default, unless: [*read-only, unless: *retained-by-namespace] }
    block: { severity: warn, fix: *retain }

  - name: namespace-policy-unread
    because: '{by} watches only this namespace, so it may not read the policy, and deletes the resource in AWS'
    source:
      - *single-namespace
      - &chart
        repository: aws-controllers-k8s/code-generator
        version: v0.62.1
        path: templates/helm/templates/deployment.yaml.tpl
    for: *retained
    destroys:
      data: true
      by:
        kind: Deployment.apps
        namespace: '*'
        labels: { k8s-app: '{group until .}-chart' }
        fields: { 'spec.template.spec.containers.env[name=ACK_WATCH_NAMESPACE].value': '{namespace}' }
      fix: *retain

  # A reference has no kind, so each is paired with its own: objects of several kinds often share a name.
  - name: references
    because: a finalizer that cannot resolve its references may leave the resource in AWS behind
    source:
      - *runtime
      - { repository: aws-controllers-k8s/eks-controller, version: v1.20.0, path: generator.yaml }
      - { repository: aws-controllers-k8s/ec2-controller, version: v1.20.0, path: generator.yaml }
    for: { kind: ['*.ec2.services.k8s.aws', '*.eks.services.k8s.aws'], fields: *managed }
    before:
      then:
        - { kind: Cluster.eks.services.k8s.aws, ref: spec.clusterRef.from }
        - kind: Role.iam.services.k8s.aws
          ref: ['spec[*RoleRef].from', spec.roleRef.from]
        - kind: VPC.ec2.services.k8s.aws
          ref: [spec.vpcRef.from, spec.vpcRefs.from, spec.peerVPCRef.from]
        - kind: Subnet.ec2.services.k8s.aws
          ref: [spec.subnetRef.from, spec.subnetRefs.from, spec.resourcesVPCConfig.subnetRefs.from]
        - kind: SecurityGroup.ec2.services.k8s.aws
          ref: [spec.securityGroupRefs.from, spec.resourcesVPCConfig.securityGroupRefs.from]
        - { kind: RouteTable.ec2.services.k8s.aws, ref: spec.routeTableRefs.from }

  # This covers every service, and the finalizers' labels below only the common ones.
  - name: controller-in-use
    because: nothing would be left to clear their finalizers
    source:
      - repository: aws-controllers-k8s/community
        version: e1146b59470f
        path: docs/content/docs/user-docs/cleanup.md
      - *chart
    for: { kind: Deployment.apps, labels: { k8s-app: '*-chart' } }
    breaks:
      objects:
        kind: *resources
        namespace: '*'
        member: false
        fields: { <<: *managed, group: '{labels[k8s-app] until -chart}.services.k8s.aws' }

finalizers:
  # Each service has a controller of its own. These are the labels that their Helm charts give them.
  - <<: &facts
      source: [*runtime, *chart]
      clearedBy: the ACK controller of the resource's service
      cleansUp: the resource in AWS, unless it is retained or read-only
      leaks: the resource in AWS, which may still be billed
    name: finalizers.dynamodb.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: dynamodb-chart }
  - <<: *facts
    name: finalizers.ec2.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: ec2-chart }
  - <<: *facts
    name: finalizers.ecr.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: ecr-chart }
  - <<: *facts
    name: finalizers.eks.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: eks-chart }
  - <<: *facts
    name: finalizers.iam.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: iam-chart }
  - <<: *facts
    name: finalizers.rds.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: rds-chart }
  - <<: *facts
    name: finalizers.s3.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: s3-chart }
  - <<: *facts
    name: finalizers.sqs.services.k8s.aws/*
    workloadLabels: { app.kubernetes.io/name: sqs-chart }
  - { <<: *facts, name: *finalizer }
  - name: finalizers.services.k8s.aws/FieldExport
    source: { <<: *runtime, path: pkg/runtime/field_export_reconciler.go }
    clearedBy: any ACK controller that exports fields
    leaks: nothing, since the finalizer cleans nothing up
