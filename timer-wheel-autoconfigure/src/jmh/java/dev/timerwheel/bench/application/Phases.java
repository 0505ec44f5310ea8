package dev.timerwheel.bench.application;

/** The timetable of a run, in seconds from its start. */
record Phases(int faultStart, int faultEnd, int end) {}
