# In each case all is well, or briefly unwell, for 30 minutes. After that the fault stays.
rule_files: [../../../../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="millrace"}', values: 1x30 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceNodeDown"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_ready', values: 1x20 0x2 1x6 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceNodeNotReady"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_quorum_available{instance="a"}', values: 0x60}
      - {series: 'millrace_quorum_available{instance="b"}', values: 1x30 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceNoQuorum"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_quorum_lag_entries{voter="1"}', values: 3x30 500x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceVoterBehind"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_quorum_silence_seconds{voter="1"}', values: 0.1x30 60+60x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceVoterBehind"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_controller_epoch', values: 1x20 2x10 3+1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceControllerUnstable"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_offline_partitions', values: 0x30 2x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillracePartitionsOffline"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_under_min_isr_partitions', values: 0x30 2x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillracePartitionsUnderMinIsr"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_under_replicated_partitions', values: 0x25 9x4 9x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillracePartitionsUnderReplicated"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_isr_shrinks_total', values: 0x20 500x10 501+1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceIsrUnstable"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_disk_used_bytes', values: 80x30 90x30}
      - {series: 'millrace_disk_usable_bytes', values: 20x30 10x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceDiskNearlyFull"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_disk_failed', values: 0x30 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceDiskFailed"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_process_open_files', values: 700x30 900x30}
      - {series: 'millrace_process_max_open_files', values: 1000x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceOpenFilesNearLimit"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_jvm_gc_seconds_total{collector="c"}', values: 0+1x30 60+30x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceHeapTooSmall"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_request_duration_seconds_bucket{api="Produce",le="1"}', values: 0+100x30 3050+50x30}
      - {series: 'millrace_request_duration_seconds_bucket{api="Produce",le="5"}', values: 0+100x61}
      - {series: 'millrace_request_duration_seconds_bucket{api="Produce",le="+Inf"}', values: 0+100x61}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceWritesSlow"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_consumer_lag_seconds{group="g",topic="t"}', values: 5x30 700+60x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceConsumerBehind"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_stuck_shards', values: 0x20 1 0x8 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceShardStuck"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_damaged_batches_total', values: 0x30 1x1500}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceDamageFound"})', eval_time: 60m, exp_samples: [{value: 1}]}
      - {expr: 'ALERTS', eval_time: 25h, exp_samples: []}
  - interval: 1m
    input_series:
      - {series: 'millrace_damaged_replicas', values: 0x20 1x2 0x6 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceDamageNotRepaired"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_lost_offsets_total', values: _x31 3x1500}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceRecordsLost"})', eval_time: 60m, exp_samples: [{value: 1}]}
      - {expr: 'ALERTS', eval_time: 25h, exp_samples: []}
  - interval: 1m
    input_series:
      - {series: 'millrace_remote_store_available', values: 1x30 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceStoreUnavailable"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_remote_upload_lag_seconds', values: 900x30 901x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceUploadsBehind"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_backup_overdue', values: 0x30 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceBackupOverdue"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_scrub_overdue', values: 0x30 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceScrubOverdue"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_coordinator_state_bytes{coordinator="groups"}', values: 79x30 80x30}
      - {series: 'millrace_coordinator_state_limit_bytes{coordinator="groups"}', values: 100x61}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceCoordinatorNearLimit"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_shard_busy_seconds_total{shard="0"}', values: 0+45x30 1408+58x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceShardSaturated"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_fsync_duration_seconds_sum', values: 0+10x30 400+100x30}
      - {series: 'millrace_fsync_duration_seconds_count', values: 0+10x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceFsyncSlow"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_link_problems{link="a"}', values: 0x30 1x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceLinkFailing"})', eval_time: 60m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_link_lag_seconds{link="a"}', values: 400x61}
      - {series: 'millrace_link_paused{link="a"}', values: 1x30 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceLinkLagging"})', eval_time: 60m, exp_samples: [{value: 1}]}
  # Dead letters are often on their way, and a problem may be of another kind.
  - interval: 1m
    input_series:
      - {series: 'millrace_share_pending_dead_letters{group="g",topic="t"}', values: 2x14 0x15 2x30}
      - {series: 'millrace_share_partition_problems{group="g",topic="t"}', values: 0x14 1x46}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing",alertname="MillraceDeadLettersNotWritten"})', eval_time: 60m, exp_samples: [{value: 1}]}
