package dev.timerwheel.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.verify;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.method.OrdinaryBeansTest.Slow;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@SpringJUnitConfig({VirtualTime.class, Slow.class})
@ImportAutoConfiguration({AopAutoConfiguration.class, TimerWheelAutoConfiguration.class})
@DirtiesContext
class SpiedBeanTest {

    @MockitoSpyBean
    private Slow spy;

    @Test
    void spyIsGuardedAndItsFallbackCanBeStubbed() {
        doReturn("stubbed").when(spy).answer();
        assertThat(spy.quote()).isEqualTo("stubbed");
        verify(spy).quote();
    }
}
