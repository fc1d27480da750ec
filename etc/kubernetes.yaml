# kubectl apply -f kubernetes.yaml
#
# The image holds ckpt and the program, and the claim "heat" is a volume that outlives the pod.
apiVersion: batch/v1
kind: Job
metadata:
  name: heat
spec:
  backoffLimit: 3
  # A pod that saved and stopped, or was evicted, is replaced without counting as a failure.
  podFailurePolicy:
    rules:
      - action: Ignore
        onExitCodes:
          containerName: heat
          operator: In
          values: [85]
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
  template:
    spec:
      restartPolicy: Never
      # Time for one step and one save.
      terminationGracePeriodSeconds: 300
      containers:
        - name: heat
          image: heat:latest
          # No shell in between: Kubernetes signals only PID 1.
          command: [ckpt-restart, heat, --, heat]
          workingDir: /data
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: heat
