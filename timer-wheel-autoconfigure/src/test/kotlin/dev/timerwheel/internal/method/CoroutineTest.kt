package dev.timerwheel.internal.method

import dev.timerwheel.Deadline
import dev.timerwheel.VirtualTime
import dev.timerwheel.WheelTimeout
import dev.timerwheel.WheelTimeoutException
import dev.timerwheel.internal.call.Outcome.CANCELLED
import dev.timerwheel.internal.call.Outcome.ERROR
import dev.timerwheel.internal.call.Outcome.SUCCESS
import dev.timerwheel.internal.call.Outcome.TIMEOUT
import io.micrometer.context.ContextSnapshotFactory
import java.io.IOException
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.RegisterExtension

internal class CoroutineTest {

    open class Work {
        @WheelTimeout("100ms") open suspend fun text(body: suspend () -> String?): String? = body()

        @WheelTimeout("100ms") open suspend fun unit(body: suspend () -> Unit) = body()

        @WheelTimeout("100ms", fallback = "answer") open suspend fun answered(body: suspend () -> Int): Int = body()

        @Suppress("unused", "UNUSED_PARAMETER")
        private suspend fun answer(body: suspend () -> Int, e: WheelTimeoutException): Int {
            yield()
            return e.limit.toMillis().toInt()
        }

        @WheelTimeout("100ms") internal open fun find(id: Id) = id.value

        @WheelTimeout("100ms") open fun stream(source: Flow<String>): Flow<String> = source

        @WheelTimeout("100ms") open suspend fun suspendingStream(source: Flow<String>): Flow<String> = source

        @WheelTimeout(idle = "100ms", fallback = "rest") open fun gaps(source: Flow<String>): Flow<String> = source

        @Suppress("unused", "UNUSED_PARAMETER")
        internal fun rest(source: Flow<String>): Flow<String> = flow { emit("rest for " + name()) }
    }

    @JvmInline value class Id(val value: Int)

    open class BlockingFallback {
        @WheelTimeout("1s", fallback = "answer") open suspend fun call(): String = ""

        fun answer(): String = ""
    }

    open class IllTypedFallback {
        @WheelTimeout("1s", fallback = "answer") open suspend fun call(): List<String> = listOf()

        suspend fun answer(): Int = 0
    }

    private val work
        get() = app.bean(Work::class.java)

    private val stopped = CompletableDeferred<Throwable>()

    private suspend fun overrun(): Nothing {
        try {
            app.advance(100)
            awaitCancellation()
        } catch (e: Throwable) {
            stopped.complete(e)
            throw e
        }
    }

    private fun assertTimesOutAndIsCancelled(call: suspend () -> Any?) {
        assertThatThrownBy { runBlocking { call() } }.isInstanceOf(WheelTimeoutException::class.java)
        assertThat(runBlocking { stopped.await() }).isInstanceOf(CancellationException::class.java)
        assertThat(app.outcomes()).containsExactly(TIMEOUT)
    }

    @AfterEach
    fun leavesNoTimer() {
        assertThat(app.pending()).isZero()
    }

    /** Restores the thread-locals as Spring does where it carries the Reactor context into a coroutine. */
    private suspend fun remaining(): String {
        val context = currentCoroutineContext()[ReactorContext]!!.context
        return ContextSnapshotFactory.builder().build().setThreadLocalsFrom<Any>(context).use {
            Deadline.current().orElseThrow().remaining().toMillis().toString()
        }
    }

    @Test
    fun deadlineIsInTheCoroutinesContextAndNestsThroughIt(): Unit = runBlocking {
        val inner = work.text {
            app.advance(40)
            withContext(Dispatchers.Default) { work.text { remaining() } }
        }

        assertThat(inner).isEqualTo("60")
        assertThat(work.stream(flow { emit(remaining()) }).toList()).containsExactly("100")
    }

    @Test
    fun valuesAndExceptionsPassInTheCallersCoroutineContext() {
        runBlocking(CoroutineName("caller")) {
            assertThat(work.text { name() }).isEqualTo("caller")
            assertThat(work.text { null }).isNull()
            work.unit { yield() }
        }
        assertThatThrownBy { runBlocking { work.answered { throw IOException("broken") } } }
            .hasStackTraceContaining("java.io.IOException: broken")
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS, SUCCESS, ERROR)
    }

    @Test
    fun suspendingFunctionIsCancelledAtTheLimit() {
        assertTimesOutAndIsCancelled { withContext(Dispatchers.Default) { work.text { overrun() } } }
    }

    @Test
    fun dispatchersThreadIsNotInterrupted() {
        val interrupted = CompletableDeferred<Boolean>()
        assertThatThrownBy {
                runBlocking(Dispatchers.Default) {
                    work.unit {
                        app.advance(100)
                        interrupted.complete(Thread.currentThread().isInterrupted)
                    }
                }
            }
            .isInstanceOf(WheelTimeoutException::class.java)
        assertThat(runBlocking { interrupted.await() }).isFalse()
    }

    @Test
    fun privateSuspendingFallbackAnswers() {
        assertThat(runBlocking { work.answered { overrun() } }).isEqualTo(100)
    }

    @Test
    fun cancellingTheCallerReleasesTheTimer() {
        runBlocking {
            val started = CompletableDeferred<Unit>()
            val job = launch {
                work.unit {
                    started.complete(Unit)
                    awaitCancellation()
                }
            }
            started.await()
            job.cancelAndJoin()
        }
        assertThat(app.outcomes()).containsExactly(CANCELLED)
    }

    @Test
    fun flowIsCancelledAtTheLimit() {
        assertTimesOutAndIsCancelled {
            withContext(Dispatchers.Default) { work.stream(flow { overrun() }).toList() }
        }
    }

    @Test
    fun flowOfASuspendingFunctionIsCancelledAtTheLimit() {
        assertTimesOutAndIsCancelled {
            withContext(Dispatchers.Default) { work.suspendingStream(flow { overrun() }).toList() }
        }
    }

    @Test
    fun flowAndItsFallbackRunInTheCollectorsContext() {
        val collector = Thread.currentThread()
        val source = flow {
            yield()
            emit(name() + " " + (Thread.currentThread() === collector))
            app.advance(99)
            emit("in time")
            overrun()
        }
        assertThat(runBlocking(CoroutineName("caller")) { work.gaps(source).toList() })
            .containsExactly("caller true", "in time", "rest for caller")
    }

    @Test
    fun slowCollectorIsNotAGap() {
        val collected = mutableListOf<String>()
        runBlocking {
            work.gaps(flowOf("a", "b", "c")).collect {
                app.advance(500)
                collected += it
            }
        }
        assertThat(collected).containsExactly("a", "b", "c")
    }

    @Test
    fun nameIsTheOneInTheSource() {
        assertThat(work.find(Id(7))).isEqualTo(7)
        assertThat(app.stats("Work.find").calls()).isOne()
    }

    @Test
    fun fallbackMustSuspendAndReturnTheSameType() {
        App.runner(BlockingFallback::class.java).run {
            assertThat(it.startupFailure).hasStackTraceContaining("Declare: suspend String answer()")
        }
        App.runner(IllTypedFallback::class.java).run {
            assertThat(it.startupFailure).hasStackTraceContaining("but that returns Integer")
        }
    }

    companion object {
        @RegisterExtension private val app = App(VirtualTime::class.java, Work::class.java)

        suspend fun name() = currentCoroutineContext()[CoroutineName]?.name
    }
}
