{{/* Short enough for the suffixes that follow it. */}}
{{- define "kerf.name" -}}
{{- ternary .Release.Name (printf "%s-kerf" .Release.Name) (contains "kerf" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "kerf.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "kerf.name" .) -}}
{{- end }}

{{- define "kerf.selector" -}}
app.kubernetes.io/name: kerf
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "kerf.labels" -}}
{{ include "kerf.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
