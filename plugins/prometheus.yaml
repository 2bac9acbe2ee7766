# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: prometheus
description: The Prometheus operator's monitors, which many charts have.

rules:
  - name: monitor-uses
    because: its targets can no longer be scraped
    source: &types
      repository: prometheus-operator/prometheus-operator
      version: 6adcebc5076c
      path: pkg/apis/monitoring/v1
    for: { kind: [ServiceMonitor.monitoring.coreos.com, PodMonitor.monitoring.coreos.com] }
    uses:
      # A ServiceMonitor has `endpoints`, and a PodMonitor `podMetricsEndpoints`.
      under: spec[*ndpoints]
      references:
        - kind: Secret
          at:
            - authorization.credentials
            - basicAuth[*]
            - bearerTokenSecret
            - oauth2.clientId.secret
            - oauth2.clientSecret
            - proxyConnectHeader[*]
            - tlsConfig[*].secret
            - tlsConfig.keySecret
        - { kind: ConfigMap, at: [oauth2.clientId.configMap, 'tlsConfig[*].configMap'] }

  - name: service-monitor-selects
    because: &idle it is left with nothing to scrape
    source: *types
    for: { kind: ServiceMonitor.monitoring.coreos.com }
    uses:
      references: [{ kind: Service, at: spec.selector, selector: any, optional: true, companion: true }]

  - name: pod-monitor-selects
    because: *idle
    source: *types
    for: { kind: PodMonitor.monitoring.coreos.com }
    uses:
      references: [{ kind: Pod, at: spec.selector, selector: any, optional: true, companion: true }]

# The operator only reads these, and makes no object for them.
passive:
  kind:
    - PodMonitor.monitoring.coreos.com
    - Probe.monitoring.coreos.com
    - PrometheusRule.monitoring.coreos.com
    - ServiceMonitor.monitoring.coreos.com
