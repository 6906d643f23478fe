{{- if .Values.grafana.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kerf.name" . }}-grafana
  namespace: {{ .Values.grafana.namespace | default .Release.Namespace | quote }}
  labels: {{- merge (include "kerf.labels" . | fromYaml) .Values.grafana.labels | toYaml | nindent 4 }}
  {{- with .Values.grafana.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  kerf.json: {{ .Files.Get "grafana.json" | quote }}
{{- end }}
