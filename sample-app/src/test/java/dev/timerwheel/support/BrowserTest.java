package dev.timerwheel.support;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Marks a test class that drives a {@link Browser}. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(
        named = "timerwheel.test.browser",
        matches = "true",
        disabledReason = "Needs chromium and chromedriver on PATH, and -Dtimerwheel.test.browser=true")
public @interface BrowserTest {}
