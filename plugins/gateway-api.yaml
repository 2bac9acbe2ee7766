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
    breaks:
      objects: { <<: *gateways, member: false }
      hangs: true
      fix: kubectl safe-delete {by}

  # Neither controller looks at a Gateway's deletion timestamp. A Service that comes back gets a new load balancer.
  - name: proxy-returns
    because: its controller makes it again until {object} is gone
    source:
      - &istio
        repository: istio/istio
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
        - &istio-proxy { is: dependent, labels: { gateway.istio.io/managed: '*' } }
        - &envoy-proxy
          namespace: '*'
          labels:
            gateway.envoyproxy.io/owning-gateway-name: '{name}'
            gateway.envoyproxy.io/owning-gateway-namespace: '{namespace}'

  - name: labels-are-copied
    because: Istio copies its labels to the proxy's Pods, which restart
    source: *istio
    for: { kind: *gateway, has: *istio-proxy }
    undisturbed: { labelsOnly: true }

  - name: class-uses
    because: the class is no longer accepted
    source: *upstream
    for: { kind: *class }
    uses:
      # The group of a custom resource has a dot.
      references: [{ kind: &parameters [ConfigMap, Secret, '*.*.*'], at: spec.parametersRef }]

  - name: gateway-uses
    because: its listeners stop serving
    source: { <<: *upstream, path: apis/v1/gateway_types.go }
    for: { kind: *gateway }
    uses:
      under: spec
      references:
        - { kind: *class, at: gatewayClassName, effect: its controller stops looking after it }
        - { kind: *parameters, at: infrastructure.parametersRef, effect: it is no longer accepted }
        - &certificates { kind: Secret, at: listeners.tls.certificateRefs, anyNamespace: true }
        - kind: [Secret, ConfigMap]
          at:
            - tls.backend.clientCertificateRef
            - tls.frontend.default.validation.caCertificateRefs
            - tls.frontend.perPort.tls.validation.caCertificateRefs
          anyNamespace: true
          effect: its TLS connections fail

  - name: listener-set-uses
    because: its listeners stop serving
    source: { <<: *upstream, path: apis/v1/listenerset_types.go }
    for: { kind: &listener-set ListenerSet.gateway.networking.k8s.io }
    uses:
      under: spec
      references: [{ kind: *gateway, at: parentRef, anyNamespace: true }, *certificates]

  - name: route-uses
    because: requests fail
    source:
      - { <<: *upstream, path: apis/v1/shared_types.go }
      - { <<: *upstream, path: apis/v1/httproute_types.go }
    for: { kind: &routes '*Route.gateway.networking.k8s.io' }
    uses:
      under: spec
      references:
        # In a mesh, the parent is a Service.
        - kind: [*gateway, *listener-set, Service, '*.*.*']
          at: parentRefs
          anyNamespace: true
          effect: the route gets no more traffic through it
        - kind: [Service, '*.*.*']
          at:
            - rules.backendRefs
            - rules.filters.externalAuth.backendRef
            - rules.backendRefs.filters.externalAuth.backendRef
          anyNamespace: true
        - kind: Service
          at: [rules.filters.requestMirror.backendRef, rules.backendRefs.filters.requestMirror.backendRef]
          anyNamespace: true
          optional: true
          effect: requests are no longer mirrored
        - { kind: '*.*.*', at: [rules.filters.extensionRef, rules.backendRefs.filters.extensionRef] }

  # A grant names what others may refer to, and needs none of it.
  - name: grant-uses
    because: it grants nothing
    source: { <<: *upstream, path: apis/v1/referencegrant_types.go }
    for: { kind: ReferenceGrant.gateway.networking.k8s.io }
    uses: { references: [] }

  - name: envoy-classes-remain
    because: nothing would be left to clear their finalizers, or to remove their proxies
    source: { <<: *envoy, path: internal/provider/kubernetes/controller.go }
    for: { kind: Deployment.apps, labels: { control-plane: envoy-gateway } }
    breaks:
      objects:
        kind: *class
        fields:
          finalizers: *gateway-exists
          spec.controllerName: gateway.envoyproxy.io/gatewayclass-controller
        member: false
      fix: Name the class and its Gateways in the same command, and they go first.

  # The proxy is in the controller's namespace, and by default its owner is the class.
  - name: envoy-load-balancer
    because: Envoy Gateway deletes {by} and its load balancer, and with it the address that clients use
    source: *envoy
    for: &envoy-gateway
      kind: *gateway
      has:
        { kind: *class, ref: spec.gatewayClassName, fields: { spec.controllerName: gateway.envoyproxy.io/* } }
    destroys:
      data: false
      by: { <<: *envoy-proxy, kind: Service, member: false, fields: { spec.type: LoadBalancer } }

  - name: cannot-keep-proxy
    because: Envoy Gateway would delete {by}
    source: *envoy
    for: *envoy-gateway
    deletes:
      objects: { <<: *envoy-proxy, kind: Service }
      fix: Keep the Gateway too.

  - name: aws-load-balancer
    because: its load balancer in AWS is deleted, and with it the DNS name that clients use
    source: &aws-gateway { <<: *aws, path: controllers/gateway/gateway_controller.go }
    for:
      kind: *gateway
      fields: { finalizers: &aws-finalizers [gateway.k8s.aws/alb, gateway.k8s.aws/nlb] }
    destroys: { data: false }

  # Before 2.0 the controller has no finalizer. It deletes a load balancer when it notices that the Ingress has gone.
  - name: alb-left-behind
    because: it may stop before it has deleted the load balancer of {by}, which then stays and is billed
    source: &alb { <<: *aws, version: v1.1.9, path: internal/ingress/controller/reconciler.go }
    for: &alb-controller
      kind: Deployment.apps
      labels: { app.kubernetes.io/name: '*alb-ingress-controller' }
    block:
      by: &alb-ingresses
        - <<: &unguarded
            kind: Ingress.networking.k8s.io
            namespace: '*'
            member: true
            unless: { fields: { finalizers: '*ingress.k8s.aws/*' } }
          annotations: { alb.ingress.kubernetes.io/*: { present: true } }
        - { <<: *unguarded, annotations: { kubernetes.io/ingress.class: alb } }
      hazard: in-use
      fix: Delete the Ingress first, and the controller once the load balancer has gone.

  - name: alb-ingresses-first
    because: the controller deletes their load balancers
    source: *alb
    for: *alb-controller
    before: { first: *alb-ingresses }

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

# A namespace's admin may delete a Gateway, and seldom list its class.
scan:
  ifAllowed: [GatewayClass.gateway.networking.k8s.io]

# Istio writes this into every Namespace.
regenerated: { kind: ConfigMap, name: istio-ca-root-cert }

finalizers:
  - name: *gateway-exists
    source: *upstream
    clearedBy: the controller that the class names, once no Gateway uses the class
    leaks: its Gateways are left without a class, and their proxies may be deleted

  - name: *aws-finalizers
    source: *aws-gateway
    clearedBy: the AWS Load Balancer Controller, which needs the Gateway's class
    workloadLabels: &aws-controller { app.kubernetes.io/name: aws-load-balancer-controller }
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
