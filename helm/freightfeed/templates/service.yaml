apiVersion: v1
kind: Service
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
    app.kubernetes.io/component: service
spec:
  clusterIP: None
  # It only serves scrapes, and an unready pod's metrics say what is wrong.
  publishNotReadyAddresses: true
  selector:
    {{- include "freightfeed.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.http.port }}
      targetPort: http
