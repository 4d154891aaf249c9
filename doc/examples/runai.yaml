# For Run:ai, in a project named team-a: kubectl apply -f runai.yaml
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: busbar
  namespace: runai-team-a
  labels: {runai/queue: team-a}
spec:
  slotsPerWorker: 8
  runPolicy: {cleanPodPolicy: Running, backoffLimit: 0}
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: Never
      template:
        metadata:
          labels: {runai/queue: team-a}
        spec:
          schedulerName: runai-scheduler
          containers:
            - name: launcher
              image: busbar
              args: [mpirun, --bind-to, none, --mca, pml, ob1, --mca, btl, "self,tcp",
                     all_reduce_perf, -b, 1G, -e, 8G, -f, "2", -T, "300", --explain]
    Worker:
      replicas: 2
      template:
        metadata:
          labels: {runai/queue: team-a, busbar: worker}
        spec:
          schedulerName: runai-scheduler
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {busbar: worker}}}
          containers:
            - name: worker
              image: busbar
              args: [sshd]
              env:
                - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
              readinessProbe: {tcpSocket: {port: 22}}
              securityContext: {capabilities: {add: [IPC_LOCK]}}
              resources:
                limits: {nvidia.com/gpu: 8}  # whole GPUs, not fractions; and your cluster's RDMA resource
              volumeMounts: [{name: shm, mountPath: /dev/shm}]
          volumes: [{name: shm, emptyDir: {medium: Memory}}]
