{{- range $component, $scraped := include "freightfeed.scraped" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "freightfeed.metadataNamed" (list $ $scraped.name) | nindent 2 }}
    app.kubernetes.io/component: {{ $component }}
spec:
  clusterIP: None
  # This Service only serves metrics. It includes unready pods, whose metrics say what is wrong.
  publishNotReadyAddresses: true
  selector:
    {{- include "freightfeed.selectorOf" (list $ $scraped.pods) | nindent 4 }}
  ports:
    - name: http
      port: {{ $scraped.number }}
      targetPort: {{ $scraped.port }}
{{- end }}
