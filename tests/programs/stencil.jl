# Spends seconds in one function, and then crashes in another.
@noinline function stencil!(values, sweeps)
    for _ in 1:sweeps, i in 2:length(values)-1
        values[i] = (values[i-1] + values[i+1]) / 2
    end
end
@noinline poke(values, place) = @inbounds values[place] = 1.0
@noinline solve() = stencil!(rand(10^5), 8000) === nothing
solve()
poke(zeros(3), 1 << 40)
