/**
 * What an application feels, measured in Boot applications on real servers. Each {@link
 * dev.timerwheel.bench.application.Scenario} is a program that prints Markdown, and runs in a JVM of its own.
 */
package dev.timerwheel.bench.application;
