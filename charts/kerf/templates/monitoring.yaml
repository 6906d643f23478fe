{{- $name := include "kerf.name" . }}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "kerf.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "kerf.selector" . | nindent 6 }}
  endpoints:
    - { port: http, path: /metrics, interval: {{ .Values.serviceMonitor.interval }} }
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $alerts := .Files.Get "alerts.yaml" | fromYaml }}
{{- $manages := eq .Values.mode "manage" }}
{{- $groups := dict $name (concat $alerts.controller (ternary $alerts.manager list $manages)) }}
{{- if .Values.hub.enabled }}
{{- $_ := set $groups (printf "%s-hub" $name) $alerts.hub }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "kerf.labels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
    {{- range $job, $rules := $groups }}
    - name: {{ $job }}
      rules:
        {{- range $rules }}
        - alert: {{ .alert }}
          expr: {{ replace "SCOPE" (printf "job=%q, namespace=%q" $job $.Release.Namespace) .expr | quote }}
          for: {{ .for }}
          labels:
            {{- /* An observer that is down pages nobody. */}}
            severity: {{ ternary .severity "warning" (or $manages (ne $job $name)) }}
            cluster: {{ $.Values.clusterName | quote }}
          annotations:
            summary: {{ quote .summary }}
            runbook_url: {{ printf "%s#%s" $.Values.alerts.runbookUrl (lower .alert) | quote }}
        {{- end }}
    {{- end }}
{{- end }}
