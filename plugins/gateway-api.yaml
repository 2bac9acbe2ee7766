# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: gateway-api
description: Gateways and their classes, as Istio, Envoy Gateway and the AWS Load Balancer Controller run them.

rules:
  - name: gateways-first
    because: a GatewayClass stays while a Gateway uses it
    source: &upstream
      repository: kubernetes-sigs/gateway-api
      version: v1.6.1
      path: apis/v1/gatewayclass_types.go
    for: { kind: &class GatewayClass.gateway.networking.k8s.io }
    before:
      first: &gateways
        kind: &gateway Gateway.gateway.networking.k8s.io
        fields: { spec.gatewayClassName: '{name}' }

  - name: class-in-use
    because: its finalizer waits for {by}
    source:
      - *upstream
      - &aws
        repository: kubernetes-sigs/aws-load-balancer-controller
        version: v3.5.0
        path: controllers/gateway/gateway_class_controller.go
    for:
      kind: *class
      fields:
        finalizers:
          - &gateway-exists gateway-exists-finalizer.gateway.networking.k8s.io
          - gateway.k8s.aws/gatewayclass
    block:
      by: { <<: *gateways, member: false }
      severity: strict
      hangs: true
      fix: kubectl safe-delete {by}

  # Neither controller looks at a Gateway's deletion timestamp. A Service that comes back gets a new load balancer.
  - name: proxy-returns
    because: its controller makes it again until {object} is gone
    source:
      - repository: istio/istio
        version: 1.30.3
        path: pilot/pkg/config/kube/gatewaycommon/deploymentcontroller.go
      - &envoy
        repository: envoyproxy/gateway
        version: v1.9.0
        path: internal/infrastructure/kubernetes/proxy_infra.go
    for: { kind: *gateway }
    recreates:
      until: gone
      objects:
        - { is: dependent, labels: { gateway.istio.io/managed: '*' } }
        - namespace: '*'
          labels:
            gateway.envoyproxy.io/owning-gateway-name: '{name}'
            gateway.envoyproxy.io/owning-gateway-namespace: '{namespace}'

  - name: routes-remain
    because: '{by} would no longer get traffic through it'
    source: { <<: *upstream, path: apis/v1/shared_types.go }
    for: { kind: *gateway }
    block:
      by:
        kind: &routes '*Route.gateway.networking.k8s.io'
        namespace: '*'
        backRef: spec.parentRefs
        member: false
      severity: warn

  - name: envoy-classes-remain
    because: nothing would be left to clear the finalizer of {by}, or to remove its proxies
    source: { <<: *envoy, path: internal/provider/kubernetes/controller.go }
    for: { kind: Deployment.apps, labels: { control-plane: envoy-gateway } }
    block:
      by:
        kind: *class
        fields:
          finalizers: *gateway-exists
          spec.controllerName: gateway.envoyproxy.io/gatewayclass-controller
        member: false
      severity: strict
      fix: Name the class and its Gateways in the same command, and they go first.

  - name: aws-load-balancer
    because: its load balancer in AWS is deleted, and with it the DNS name that clients use
    source: &aws-gateway { <<: *aws, path: controllers/gateway/gateway_controller.go }
    for: &aws-gateways
      kind: *gateway
      fields: { finalizers: &aws-finalizers [gateway.k8s.aws/alb, gateway.k8s.aws/nlb] }
    destroys: {}

  - name: aws-gateways-remain
    because: nothing would be left to delete the load balancer of {by}
    source: *aws-gateway
    for:
      kind: Deployment.apps
      labels: &aws-controller { app.kubernetes.io/name: aws-load-balancer-controller }
    block:
      by: { <<: *aws-gateways, namespace: '*', member: false }
      severity: strict
      fix: Name them in the same command, and they go first.

  - name: aws-users-first
    because: its finalizer waits while it is in use
    source: &aws-configurations
      - { <<: *aws, path: controllers/gateway/loadbalancer_configuration_controller.go }
      - { <<: *aws, path: controllers/gateway/listenerrule_configuration_controller.go }
      - { <<: *aws, path: controllers/gateway/targetgroup_configuration_controller.go }
    for: { kind: '*Configuration.gateway.k8s.aws' }
    before:
      first:
        - { kind: *class, backRef: spec.parametersRef }
        - { kind: *gateway, backRef: spec.infrastructure.parametersRef }
        - { kind: *routes, backRef: spec.rules.filters.extensionRef }
        - { kind: *routes, fields: { spec.rules.backendRefs.name: '{spec.targetReference.name}' } }

finalizers:
  - name: *gateway-exists
    source: *upstream
    clearedBy: the controller that the class names, once no Gateway uses the class
    leaks: its Gateways are left without a class, and their proxies may be deleted

  - name: *aws-finalizers
    source: *aws-gateway
    clearedBy: the AWS Load Balancer Controller, which needs the Gateway's class
    workloadLabels: *aws-controller
    cleansUp: the load balancer, with its target groups and security groups
    leaks: the load balancer, which is still billed

  - name: gateway.k8s.aws/gatewayclass
    source: *aws
    clearedBy: the AWS Load Balancer Controller, once no Gateway uses the class
    workloadLabels: *aws-controller
    leaks: its Gateways can no longer be deleted, and their load balancers stay

  - name: gateway.k8s.aws/*configurations
    source: *aws-configurations
    clearedBy: the AWS Load Balancer Controller, once nothing uses the configuration
    workloadLabels: *aws-controller
    leaks: a Gateway that uses it can no longer be updated, and may not be deleted
