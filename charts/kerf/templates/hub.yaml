{{- if .Values.hub.enabled }}
{{- $name := printf "%s-hub" (include "kerf.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kerf.labels" . | nindent 4 }}
  {{- with .Values.hub.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kerf.labels" . | nindent 4 }}
spec:
  # A second hub would only stand by, and answer every write with 503.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "kerf.selector" . | nindent 6 }}
      app.kubernetes.io/component: hub
  template:
    metadata:
      labels:
        {{- include "kerf.labels" . | nindent 8 }}
        app.kubernetes.io/component: hub
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      {{- include "kerf.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      containers:
        - name: hub
          {{- include "kerf.container" . | nindent 10 }}
          {{- include "kerf.probes" . | nindent 10 }}
          args: [serve, {{ include "kerf.kafkaUrl" . | quote }}, --listen, "{{ include "kerf.anyAddress" . }}:8090"]
          ports: [{ name: http, containerPort: 8090 }]
          resources: {{- toYaml .Values.hub.resources | nindent 12 }}
          env:
            - { name: KERF_ALLOWED_HOSTS, value: {{ include "kerf.allowedHosts" (list . $name .Values.hub.allowedHosts) }} }
            - { name: KERF_READ_TOKENS_FILE, value: /var/run/kerf/read-tokens }
            - { name: KERF_WRITE_TOKENS_FILE, value: /var/run/kerf/write-tokens }
            {{- include "kerf.env" . | nindent 12 }}
          volumeMounts: {{- include "kerf.mounts" . | nindent 12 }}
      volumes: {{- include "kerf.volumes" (list . .Values.hub.tokensSecret (list "read-tokens" "write-tokens")) | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kerf.labels" . | nindent 4 }}
spec:
  ports: [{ name: http, port: 8090, targetPort: http }]
  selector:
    {{- include "kerf.selector" . | nindent 4 }}
    app.kubernetes.io/component: hub
{{- end }}
