package dev.timerwheel.client.jdbc;

import org.springframework.data.jpa.repository.JpaRepository;

interface Stocks extends JpaRepository<Stock, Integer> {}
