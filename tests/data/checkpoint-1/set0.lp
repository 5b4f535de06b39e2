min
 obj: 0 p_0
st
 cap: p_0 + p_1 + p_2 <= 6
end
