package dev.timerwheel.docs.testing;

interface Market {

    int price(String symbol);
}
