# Prometheus rules for one Millrace cluster that is scraped as the job "millrace".
groups:
  - name: millrace
    rules:
      - alert: MillraceNodeDown
        expr: up{job="millrace"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: Look at `systemctl status millrace` there. After 15 minutes its replicas are rebuilt elsewhere.

      - alert: MillraceNodeNotReady
        expr: millrace_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs, but does not serve."
          description: It is recovering its logs, or cannot reach the quorum.

      - alert: MillraceShardStuck
        expr: millrace_stuck_shards > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A shard of {{ $labels.instance }} is stuck, so others lead its partitions."
          description: Its log has the shard's stack. Check its disks, and restart it.

      - alert: MillraceNoQuorum
        expr: max by (job) (millrace_quorum_available) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node is in contact with an active controller.
          description: Leaders go on serving, but none can be replaced. Start a majority of the voters.

      - alert: MillraceVoterBehind
        expr: max by (job, voter) (millrace_quorum_lag_entries) > 100 or max by (job, voter) (millrace_quorum_silence_seconds) > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Voter {{ $labels.voter }} is silent or behind."
          description: The quorum tolerates one failure fewer.

      - alert: MillraceControllerUnstable
        expr: max by (job) (changes(millrace_controller_epoch[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: The controller keeps changing.
          description: Look for long pauses, a slow metadata disk or a bad link between the voters.

      - alert: MillracePartitionsOffline
        expr: max by (job) (millrace_offline_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader."
          description: They take neither reads nor writes. `millrace doctor` names the brokers that they wait for.

      - alert: MillracePartitionsUnderMinIsr
        expr: sum by (job) (millrace_under_min_isr_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions refuse writes with acks=all."
          description: Too few of their replicas are in sync. Run `millrace doctor`.

      - alert: MillracePartitionsUnderReplicated
        expr: sum by (job) (millrace_under_replicated_partitions) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions have a replica out of sync."
          description: Run `millrace doctor`.

      - alert: MillraceIsrUnstable
        expr: millrace_isr_shrinks_total and changes(millrace_isr_shrinks_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Followers of {{ $labels.instance }} keep falling out of sync."
          description: Look for a slow disk, a full link or long pauses on them.

      - alert: MillraceDiskNearlyFull
        expr: millrace_disk_used_bytes / (millrace_disk_used_bytes + millrace_disk_usable_bytes) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.directory }} on {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          description: A full disk refuses writes. Shorten retention, or add a broker.

      - alert: MillraceDiskFailed
        expr: millrace_disk_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.directory }} on {{ $labels.instance }} has failed."
          description: Its replicas are offline. Repair or replace the disk, and restart the node.

      # Recovery finds damage before the first scrape, where increase() would miss it.
      - alert: MillraceDamageFound
        expr: millrace_damaged_batches_total > 0 unless millrace_damaged_batches_total == millrace_damaged_batches_total offset 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found damaged batches."
          description: It repairs them from other replicas. Its log names the files; check that disk.

      - alert: MillraceDamageNotRepaired
        expr: millrace_damaged_replicas > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} damaged replicas on {{ $labels.instance }} await their repair."
          description: Repair needs another replica to be up, and free disk space. `millrace doctor` names them.

      - alert: MillraceRecordsLost
        expr: millrace_lost_offsets_total > 0 unless millrace_lost_offsets_total == millrace_lost_offsets_total offset 1d
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has given up damaged records that no replica had an intact copy of."
          description: Its log names the partitions and offsets. Check its disks, and give those topics more replicas.

      - alert: MillraceScrubOverdue
        expr: millrace_scrub_overdue == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The scrub on {{ $labels.instance }} takes longer than log.scrub.interval.ms."
          description: Raise log.scrub.max.bytes.per.second or the interval, or look for a slow disk.

      - alert: MillraceStoreUnavailable
        expr: millrace_remote_store_available == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use the object store."
          description: Records stay on its disks meanwhile. Run millrace store check for the cause.

      - alert: MillraceUploadsBehind
        expr: millrace_remote_upload_lag_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has records that were due in the object store over 15 minutes ago."
          description: Its disks fill meanwhile. Run millrace store check, or raise remote.log.manager.copier.thread.pool.size.

      - alert: MillraceBackupOverdue
        expr: max by (job) (millrace_backup_overdue) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The cluster has no recent backup."
          description: Run millrace backup status for the cause.

      - alert: MillraceLinkFailing
        expr: sum by (job, link) (millrace_link_problems) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} cannot copy all that it should."
          description: Run millrace link status for the cause.

      - alert: MillraceLinkLagging
        expr: max by (job, link) (millrace_link_lag_seconds) > 300 unless max by (job, link) (millrace_link_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} is behind its source."
          description: A forced promotion would leave records behind. Raise the link's throttle, or look for a slow network.

      - alert: MillraceDeadLettersNotWritten
        expr: |
          sum by (job, group, topic) (millrace_share_pending_dead_letters and millrace_share_partition_problems > 0) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Share group {{ $labels.group }} cannot write the dead letters of {{ $labels.topic }}."
          description: The records stay unfinished meanwhile. Run millrace doctor for the cause.

      - alert: MillraceOpenFilesNearLimit
        expr: millrace_process_open_files / millrace_process_max_open_files > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit on open files."
          description: Raise LimitNOFILE in the unit.

      - alert: MillraceHeapTooSmall
        expr: sum without (collector) (rate(millrace_jvm_gc_seconds_total[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} spends {{ $value | humanizePercentage }} of its time on garbage collection."
          description: Raise -Xmx in KAFKA_HEAP_OPTS.

      - alert: MillraceCoordinatorNearLimit
        expr: millrace_coordinator_state_bytes / millrace_coordinator_state_limit_bytes >= 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.coordinator }} on {{ $labels.instance }} take {{ $value | humanizePercentage }} of their memory."
          description: At the limit, new groups or transactional ids are refused. Delete unused groups, or raise -Xmx in KAFKA_HEAP_OPTS.

      - alert: MillraceWritesSlow
        expr: |
          histogram_quantile(0.99, sum by (job, instance, le) (
            rate(millrace_request_duration_seconds_bucket{api=~"Produce|ProduceBatches"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One write in a hundred takes over a second on {{ $labels.instance }}."
          description: Look for a slow disk or a slow follower.

      - alert: MillraceShardSaturated
        expr: rate(millrace_shard_busy_seconds_total[5m]) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.shard }} of {{ $labels.instance }} is {{ $value | humanizePercentage }} busy."
          description: "`millrace top` shows who causes the load. Set a quota, or add partitions, shards or brokers."

      - alert: MillraceFsyncSlow
        expr: rate(millrace_fsync_duration_seconds_sum[5m]) / rate(millrace_fsync_duration_seconds_count[5m]) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "An fsync on {{ $labels.instance }} takes {{ $value | humanizeDuration }} on average."
          description: Its disk is failing, or cannot keep up with the writes.

      - alert: MillraceConsumerBehind
        expr: max by (job, group, topic) (millrace_consumer_lag_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} is {{ $value | humanizeDuration }} behind on {{ $labels.topic }}."
          description: If the group is no longer used, delete it with kafka-consumer-groups.sh.
