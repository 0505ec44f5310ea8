package dev.timerwheel.docs;

import dev.timerwheel.WheelTimeout;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Service;

@Service
class Billing {

    private final KafkaTemplate<String, String> kafka;

    Billing(KafkaTemplate<String, String> kafka) {
        this.kafka = kafka;
    }

    @KafkaListener(topics = "orders", groupId = "billing") // or @RabbitListener(queues = "orders")
    @WheelTimeout("2s")
    public void bill(String order) {
        kafka.send("invoices", order).join();
    }
}
