"""Random clusters and pods, put to Berthline's filters and to a real kube-scheduler."""
