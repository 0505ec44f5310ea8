package dev.timerwheel.internal.endpoint;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/**
 * Refuses a {@code POST} with a field that the endpoint does not have. Actuator would drop the field, and an
 * override with a misspelt {@code ttl} would never end.
 */
public record UnknownFields(String endpointId, String advice) implements OperationInvokerAdvisor {

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (type != OperationType.WRITE || !endpoint.equals(EndpointId.of(endpointId))) {
            return invoker;
        }
        Set<String> known = parameters.stream().map(OperationParameter::getName).collect(Collectors.toSet());
        return call -> {
            // The query's parameters are among the arguments, and Spring Security's _csrf may be one of them.
            List<String> unknown = call.getArguments().keySet().stream()
                    .filter(field -> !known.contains(field) && !field.startsWith("_"))
                    .sorted()
                    .toList();
            return unknown.isEmpty()
                    ? invoker.invoke(call)
                    : TimerWheelWebExtension.answer(
                            new Refusal(Refusal.BAD_REQUEST, "There is no field '" + unknown.get(0) + "'. " + advice));
        };
    }
}
