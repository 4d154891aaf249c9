# For Polyaxon: polyaxon run -f polyaxon.yaml
version: 1.1
kind: component
name: busbar
run:
  kind: mpijob
  slotsPerWorker: 8
  cleanPodPolicy: Running
  launcher:
    replicas: 1
    environment:
      restartPolicy: Never
    container:
      image: busbar
      args: [mpirun, --bind-to, none, --mca, pml, ob1, --mca, btl, "self,tcp",
             all_reduce_perf, -b, "8", -e, 1G, -f, "2", -T, "300", --explain]
  worker:
    replicas: 2
    environment:
      labels: {busbar: worker}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {busbar: worker}}
    container:
      image: busbar
      # Named in full: Kubeflow's Training Operator makes a worker without a command sleep.
      command: [busbar-entrypoint, sshd]
      env:
        - name: NODE_NAME
          valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
      readinessProbe: {tcpSocket: {port: 22}}
      securityContext: {capabilities: {add: [IPC_LOCK]}}
      resources:
        limits: {nvidia.com/gpu: 8}  # and your cluster's RDMA resource
