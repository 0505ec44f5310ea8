-- Stored format 1, as an instance left it when it died at 2000-01-01T00:00:02Z. Never edit this file.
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
insert into timer_wheel_timers values ('plain', 'dropped', 946684802000000, true, 'host-1', 946684802000000, 'drop', 0, 609106405462743680, null, null, null);
insert into timer_wheel_timers values ('plain', 'running', 946684802000000, true, 'host-1', 946684802000000, null, 0, 1298316066177199090, null, null, null);
insert into timer_wheel_timers values ('plain', 'failed', 946684804000000, false, null, null, null, 2, 3663917918609369147, null, null, null);
insert into timer_wheel_timers values ('plain', 'rearmed', 946685400000000, true, 'host-1', 946684802000000, 'rearm', 0, 2049063868316476181, null, null, null);
insert into timer_wheel_timers values ('plain', 'waiting', 946688400000000, false, null, null, null, 0, 1831660210239912929, null, null, null);
insert into timer_wheel_timers values ('atomic', 'Waiting é😀 ', 946692000123456, false, null, null, null, 0, 3562632958318198420, null, null, null);
insert into timer_wheel_timers values ('retired', 'unknown', 946695600000000, false, null, null, null, 0, 1916136538834851366, null, null, null);
