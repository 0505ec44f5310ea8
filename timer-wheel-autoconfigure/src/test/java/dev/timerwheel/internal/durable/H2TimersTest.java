package dev.timerwheel.internal.durable;

class H2TimersTest extends TimersContract {

    @Override
    String url() {
        return Instance.newH2();
    }
}
