# Every pod of root.batch has a run-time limit, so its short pods can use room that is reserved for
# large ones, and its waiting pods can be told when they will start.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
            properties:
              runtime.default: 1h
              runtime.max: 2d
          # Services have no end, so their queue sets no run-time limit.
          - name: default
