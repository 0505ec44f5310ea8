-- Stored format 1, as an instance left it when it died at 2000-01-01T00:00:02Z. Never edit this file.
create table timer_wheel_timers (
    task_name            varchar_casesensitive(100) not null,
    task_instance        varchar_casesensitive(255) not null,
    execution_time       bigint not null,
    picked               boolean not null,
    picked_by            varchar(50),
    last_heartbeat       bigint,
    after_run            varchar(10),
    consecutive_failures integer default 0 not null,
    version              bigint not null,
    last_success         bigint,
    last_failure         bigint,
    task_data            varbinary,
    primary key (task_name, task_instance)
);
create index timer_wheel_timers_due on timer_wheel_timers (picked, execution_time);
insert into timer_wheel_timers values ('plain', 'dropped', 946684802000000, true, 'host-1', 946684802000000, 'drop', 0, 425845156986089298, null, null, null);
insert into timer_wheel_timers values ('plain', 'running', 946684802000000, true, 'host-1', 946684802000000, null, 0, 1088830540447266591, null, null, null);
insert into timer_wheel_timers values ('plain', 'failed', 946684804000000, false, null, null, null, 2, 1062567314679645467, null, null, null);
insert into timer_wheel_timers values ('plain', 'rearmed', 946685400000000, true, 'host-1', 946684802000000, 'rearm', 0, 3777087560896722808, null, null, null);
insert into timer_wheel_timers values ('plain', 'waiting', 946688400000000, false, null, null, null, 0, 1459489870389633902, null, null, null);
insert into timer_wheel_timers values ('atomic', 'Waiting é😀 ', 946692000123456, false, null, null, null, 0, 557070300637718885, null, null, null);
insert into timer_wheel_timers values ('retired', 'unknown', 946695600000000, false, null, null, null, 0, 2667159696008940246, null, null, null);
