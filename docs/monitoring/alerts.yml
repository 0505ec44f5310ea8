# Prometheus alert rules for Timer Wheel. The thresholds are a start: choose those of your service.
groups:
  - name: timer-wheel-limits
    rules:
      - alert: CallsTimeOut
        # It needs more than one timeout a minute, so that a quiet name does not alert on a single one.
        expr: |
          sum by (job, name, limited_by, waiting_on) (rate(timerwheel_timeouts_total[5m]))
            / on (job, name) group_left sum by (job, name) (rate(timerwheel_calls_seconds_count[5m])) > 0.05
          and on (job, name) sum by (job, name) (increase(timerwheel_timeouts_total[5m])) > 5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.name }} time out on {{ $labels.waiting_on }}, by the limit of {{ $labels.limited_by }}"
      - alert: TimeoutLimitIsClose
        expr: timerwheel_calls_seconds_max{outcome="success"} / ignoring (outcome) timerwheel_calls_limit_seconds > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The slowest calls of {{ $labels.name }} use {{ $value | humanizePercentage }} of their limit"
      - alert: TimedOutWorkKeepsRunning
        # Every timeout overruns for an instant, so this asks that no scrape has found the name without one.
        expr: min_over_time(timerwheel_calls_overrunning[2m]) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} calls of {{ $labels.name }} run past their deadline"
      - alert: CallsAreRefused
        expr: |
          sum by (job, name) (rate(timerwheel_calls_seconds_count{outcome="rejected"}[5m]))
            / sum by (job, name) (rate(timerwheel_calls_seconds_count[5m])) > 0.01
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} is overloaded, and refuses {{ $value | humanizePercentage }} of its calls"

  - name: timer-wheel-durable-timers
    rules:
      # Every instance reports the same table, so these take the largest count and not the sum.
      - alert: DurableTimersAreOverdue
        expr: max by (job, name) (timerwheel_durable_overdue) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} timers of {{ $labels.name }} are due and have not started"
      - alert: DurableTimersFail
        expr: max by (job, name) (timerwheel_durable_failing) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} timers of {{ $labels.name }} keep failing"

  - name: timer-wheel-wheels
    rules:
      - alert: TimersAreLate
        # Lateness is recorded when a callback starts, and on a blocked loop none does.
        expr: timerwheel_lateness_seconds_max > 0.5 or timerwheel_loop_lag_seconds > 0.5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Timers on {{ $labels.instance }} are {{ $value | humanizeDuration }} late"
      - alert: WheelIsFull
        expr: sum by (job, instance) (increase(timerwheel_timers_rejected_total[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses timers and timed calls"
