package dev.timerwheel.docs.migration;

interface Warehouse {

    int count(String item);
}
