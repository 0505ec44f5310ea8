package dev.timerwheel.console;

import static org.springframework.security.config.Customizer.withDefaults;

import org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;

@Configuration
class OperatorLogin {

    @Bean
    SecurityFilterChain operators(HttpSecurity http) throws Exception {
        return http.authorizeHttpRequests(
                        requests -> requests.requestMatchers(EndpointRequest.to("timerwheel", "timerwheelui"))
                                .hasRole("OPERATOR")
                                .anyRequest()
                                .authenticated())
                .formLogin(withDefaults())
                .build();
    }
}
