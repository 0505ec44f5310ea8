-- The table of durable timers, stored format 1. Times are microseconds since 1970-01-01T00:00Z.
create table timer_wheel_timers (
    task_name            varchar(100) collate "C" not null,
    task_instance        varchar(255) collate "C" not null,
    execution_time       bigint not null,
    picked               boolean not null,
    picked_by            varchar(50),
    last_heartbeat       bigint,
    after_run            varchar(10),
    consecutive_failures integer default 0 not null,
    version              bigint not null,
    last_success         bigint,
    last_failure         bigint,
    task_data            bytea,
    primary key (task_name, task_instance)
);
create index timer_wheel_timers_due on timer_wheel_timers (picked, execution_time);
