package dev.timerwheel.internal.client.jdbc;

import org.springframework.data.jpa.repository.JpaRepository;

interface Stocks extends JpaRepository<Stock, Integer> {}
