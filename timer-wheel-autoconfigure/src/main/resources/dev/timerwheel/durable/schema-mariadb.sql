-- The table of durable timers, stored format 1. Times are microseconds since 1970-01-01T00:00Z.
-- The collation tells keys apart that differ only in case, accents or trailing spaces.
create table timer_wheel_timers (
    task_name            varchar(100) not null,
    task_instance        varchar(255) not null,
    execution_time       bigint not null,
    picked               boolean not null,
    picked_by            varchar(50),
    last_heartbeat       bigint,
    after_run            varchar(10),
    consecutive_failures integer default 0 not null,
    version              bigint not null,
    last_success         bigint,
    last_failure         bigint,
    task_data            blob,
    primary key (task_name, task_instance),
    index timer_wheel_timers_due (picked, execution_time)
) engine = InnoDB default character set utf8mb4 collate utf8mb4_nopad_bin;
