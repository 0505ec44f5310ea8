package dev.timerwheel.internal.server

import dev.timerwheel.Deadline
import dev.timerwheel.VirtualTime
import dev.timerwheel.WheelTimeout
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.time.Duration
import java.util.concurrent.CompletableFuture
import java.util.concurrent.Executors
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit.SECONDS
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.BeforeAll
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.boot.WebApplicationType
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.context.ConfigurableApplicationContext
import org.springframework.core.task.SimpleAsyncTaskExecutor
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.PutMapping
import org.springframework.web.bind.annotation.RequestBody
import org.springframework.web.bind.annotation.RestController
import org.springframework.web.reactive.config.BlockingExecutionConfigurer
import org.springframework.web.reactive.config.WebFluxConfigurer
import reactor.core.publisher.Mono
import reactor.core.scheduler.Schedulers

internal class HandOffOnServletsTest : HandOffContract(WebApplicationType.SERVLET)

@Tag("slow")
internal class HandOffOnWebFluxTest : HandOffContract(WebApplicationType.REACTIVE, BlockingExecution::class.java)

/** Wherever a request's work moves to another thread and is waited for, its query is stopped at the deadline. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
internal abstract class HandOffContract(private val web: WebApplicationType, private vararg val sources: Class<*>) {

    class BlockingExecution : WebFluxConfigurer {
        override fun configureBlockingExecution(configurer: BlockingExecutionConfigurer) {
            configurer.setExecutor(SimpleAsyncTaskExecutor())
        }
    }

    @EnableAutoConfiguration class Application

    open class Reports(private val jdbc: JdbcTemplate) {
        open val events = LinkedBlockingQueue<String>()

        open fun query(): String =
            try {
                jdbc.queryForObject(ENDLESS, String::class.java)!!
            } finally {
                note("finally")
            }

        open fun note(event: String) {
            events.add(jdbc.queryForObject("select cast(? as varchar)", String::class.java, event)!!)
        }

        open fun write() = jdbc.execute("create table charges(cents int)")

        @WheelTimeout("1s") open suspend fun direct(): String = query()

        @WheelTimeout("1s") open suspend fun onIo(): String = withContext(Dispatchers.IO) { query() }

        @WheelTimeout("1s") open fun flowOnIo(): Flow<String> = flow { emit(query()) }.flowOn(Dispatchers.IO)
    }

    @JvmInline value class Symbol(val text: String)

    @RestController
    class Handlers(private val reports: Reports) {
        @PutMapping("/annotated/direct") suspend fun annotated() = withContext(Dispatchers.IO) { reports.direct() }

        @PutMapping("/annotated/io") suspend fun annotatedOnIo() = reports.onIo()

        @PutMapping("/annotated/flow") suspend fun annotatedFlow() = reports.flowOnIo().first()

        @PutMapping("/routed/direct") suspend fun direct() = reports.query()

        @PutMapping("/routed/io") suspend fun onIo() = withContext(Dispatchers.IO) { reports.query() }

        @PutMapping("/routed/blocking") fun blocking(@RequestBody body: String) = reports.query() + body

        @PutMapping("/routed/mono")
        fun mono() = Mono.fromCallable { reports.query() }.subscribeOn(Schedulers.boundedElastic())

        @PutMapping("/routed/released")
        suspend fun released() =
            try {
                withContext(Dispatchers.IO) { reports.query() }
            } finally {
                withContext(NonCancellable + Dispatchers.IO) { reports.note("released") }
            }

        @PostMapping("/unrouted/charge")
        suspend fun charge(): String {
            withContext(Dispatchers.IO) { reports.write() }
            return reports.onIo()
        }

        @GetMapping("/routed/left")
        suspend fun left(): Symbol {
            val executor = Executors.newSingleThreadExecutor()
            val onExecutor = CompletableFuture.supplyAsync({ Deadline.current().isPresent }, executor)
            val onScheduler = Mono.fromCallable { Deadline.current().isPresent }.subscribeOn(Schedulers.parallel())
            executor.shutdown()
            return Symbol("${Deadline.current().isPresent} ${onExecutor.get()} ${onScheduler.toFuture().get()}")
        }
    }

    private val client = HttpClient.newHttpClient()
    private lateinit var context: ConfigurableApplicationContext

    @BeforeAll
    fun start() {
        context =
            SpringApplicationBuilder(Application::class.java, Reports::class.java, Handlers::class.java, *sources)
                .sources(VirtualTime::class.java)
                .web(web)
                .properties(
                    "server.port=0",
                    "server.address=127.0.0.1",
                    "server.shutdown=immediate",
                    "timer-wheel.web.routes.reports.paths=/routed/**",
                    "timer-wheel.web.routes.reports.limit=1s",
                )
                .run()
    }

    @AfterAll fun stop() = context.close()

    @ParameterizedTest
    @ValueSource(
        strings =
            [
                "/annotated/direct",
                "/annotated/io",
                "/annotated/flow",
                "/routed/direct",
                "/routed/io",
                "/routed/blocking",
                "/routed/mono",
            ]
    )
    fun queryIsStoppedAndItsCleanUpRuns(path: String) {
        assertThat(timeOut(path)).isEqualTo(503)
        assertThat(nextEvent()).isEqualTo("finally")
    }

    @Test
    fun cleanUpRunsOnAnotherDispatchToo() {
        assertThat(timeOut("/routed/released")).isEqualTo(503)
        assertThat(listOf(nextEvent(), nextEvent())).containsExactly("finally", "released")
    }

    @Test
    fun writeOnAnotherThreadCountsForARequestWithoutALimit() {
        assertThat(timeOut("/unrouted/charge", "POST")).isEqualTo(500)
        assertThat(nextEvent()).isEqualTo("finally")
    }

    @Test
    fun workThatTheHandlerOnlyStartsGetsNoDeadline() {
        val response = client.send(request("/routed/left").build(), HttpResponse.BodyHandlers.ofString())

        assertThat(response.body().removeSurrounding("\"")).isEqualTo("true false false")
    }

    private fun timeOut(path: String, method: String = "PUT"): Int {
        val request = request(path).method(method, HttpRequest.BodyPublishers.ofString("body")).build()
        val response = client.sendAsync(request, HttpResponse.BodyHandlers.discarding())
        val jdbc = context.getBean(JdbcTemplate::class.java)
        await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(20)).until {
            jdbc.queryForObject(RUNNING, Int::class.java, ENDLESS) == 1
        }
        context.getBean(VirtualTime::class.java).advance(Duration.ofSeconds(1))
        return response.get(30, SECONDS).statusCode()
    }

    private fun nextEvent() = context.getBean(Reports::class.java).events.poll(30, SECONDS)

    private fun request(path: String) =
        HttpRequest.newBuilder(URI("http://127.0.0.1:${context.environment.getProperty("local.server.port")}$path"))

    private companion object {
        const val ENDLESS = "select sum(mod(x, 7)) from system_range(1, 1000000000000)"
        const val RUNNING = "select count(*) from information_schema.sessions where executing_statement = ?"
    }
}
