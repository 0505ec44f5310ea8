-- Stored format 1, as an instance left it when it died at 2000-01-01T00:00:02Z. Never edit this file.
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
) engine = InnoDB default character set utf8mb4 collate utf8mb4_0900_bin;
insert into timer_wheel_timers values ('plain', 'dropped', 946684802000000, true, 'host-1', 946684802000000, 'drop', 0, 478379803490894859, null, null, null);
insert into timer_wheel_timers values ('plain', 'running', 946684802000000, true, 'host-1', 946684802000000, null, 0, 3165052695721729756, null, null, null);
insert into timer_wheel_timers values ('plain', 'failed', 946684804000000, false, null, null, null, 2, 2608470986383650982, null, null, null);
insert into timer_wheel_timers values ('plain', 'rearmed', 946685400000000, true, 'host-1', 946684802000000, 'rearm', 0, 1943838327355863495, null, null, null);
insert into timer_wheel_timers values ('plain', 'waiting', 946688400000000, false, null, null, null, 0, 1829040327366925549, null, null, null);
insert into timer_wheel_timers values ('atomic', 'Waiting é😀 ', 946692000123456, false, null, null, null, 0, 664597491128814400, null, null, null);
insert into timer_wheel_timers values ('retired', 'unknown', 946695600000000, false, null, null, null, 0, 447959883306055020, null, null, null);
